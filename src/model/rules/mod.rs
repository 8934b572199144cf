//! HotSpot's rules for loading, linking and initializing, as pure state machines.
//!
//! A thread is a stack of [`Frame`]s. Given a frame and the reply to what it did last, [`step`]
//! says what it does next: an [`Op`] on a shared cell, a call, or a return. That function and
//! [`Op::transition`] are the whole protocol. A [`Thread`] runs them on the replies of one run, and
//! the checker's analysis on every reply that can occur.

mod constraints;
mod executing;
mod footprint;
mod frame;
mod initializing;
mod loading;
mod op;
mod outcome;
mod procedure;
mod state;
mod thread;
mod unloading;
mod wait_for;
mod word;

pub use footprint::{Access, Footprint, Role};
pub use frame::{Activity, Effect, Frame, Hold, HoldKind, Query, Stage, Step};
pub use op::{Action, Applied, Op, Reply};
pub use outcome::{Outcome, ThreadOutcome, Threads, Verdict};
pub use procedure::step;
pub use state::State;
pub use thread::{Event, Line, Observer, Status, Thread};
pub use unloading::describe_keeper;
pub use wait_for::{Signallers, WaitFor, WaysToSignal};
pub use word::{Cells, DONE, FAILED, FREE, HELD, holder};
