//! What a save costs.

use crate::user::{Host, User, task};

#[test]
fn a_late_step_of_a_long_task_writes_no_more_than_an_earlier_one() {
    let mut user = User::new(Host::Worker);
    user.must(task(&format!("Send {}", (10..46).map(|at| format!("N{at}")).collect::<Vec<_>>().join(" "))));
    let state = user.machine.state();
    assert_eq!(state.sent.len(), 36);
    let sizes = |prefix| Vec::from_iter(state.written.iter().filter(|it| it.0.starts_with(prefix)).map(|it| it.1));
    let (patches, wholes) = (sizes("patch:"), sizes("live:"));
    let largest = Vec::from_iter(patches.chunks(patches.len().div_ceil(4)).map(|part| *part.iter().max().unwrap()));
    assert!(largest[3] * 4 < largest[0] * 5, "{largest:?}");
    let (patched, rewritten) = (patches.iter().sum::<usize>(), wholes.iter().sum::<usize>());
    println!("Bytes for each step: {}, and the largest patches: {largest:?}", (patched + rewritten) / 72);
    assert!(rewritten < 2 * patched, "{rewritten} bytes were written whole, and {patched} as patches");
}
