//! One feature's part of the panel's state.

use crate::shell::Shell;
use leptos::prelude::*;
use std::ops::Deref;

/// It reads and updates as its signal does, and brings the shell through which that feature's views act.
pub struct Store<S: 'static> {
    pub shell: Shell,
    state: RwSignal<S>,
}

impl<S: Send + Sync> Store<S> {
    pub fn of(shell: Shell, state: RwSignal<S>) -> Self {
        Self { shell, state }
    }

    pub fn new(shell: Shell) -> Self
    where
        S: Default,
    {
        Self::of(shell, RwSignal::default())
    }

    /// A field, which notifies only when that field changes.
    pub fn select<T: PartialEq + Send + Sync + 'static>(self, field: fn(&S) -> T) -> Memo<T> {
        Memo::new(move |_| self.state.with(field))
    }
}

impl<S> Clone for Store<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Store<S> {}

impl<S> Deref for Store<S> {
    type Target = RwSignal<S>;

    fn deref(&self) -> &RwSignal<S> {
        &self.state
    }
}
