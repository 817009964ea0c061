//! What a save costs.

use crate::user::{Host, User, task};

#[test]
fn a_late_step_of_a_long_task_writes_no_more_than_an_early_one() {
    let bytes_a_step = |names: usize| {
        let mut user = User::new(Host::Worker);
        user.must(task(&format!("Send {}", (0..names).map(|at| format!("N{at}")).collect::<Vec<_>>().join(" "))));
        let state = user.machine.state();
        assert_eq!(state.sent.len(), names);
        state.written.iter().sum::<usize>() / (2 * names)
    };
    let (short, long) = (bytes_a_step(5), bytes_a_step(49));
    println!("Bytes written for each step: {short} in 10 steps, {long} in 98");
    assert!(long * 4 < short * 5, "{short} in 10 steps, and {long} in 98");
}
