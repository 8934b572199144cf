//! HotSpot's rules for loading, linking and initializing, as pure state machines.
//!
//! A [`Thread`] is an explicit stack that always has one pending [`Op`] on a shared cell.
//! [`Op::apply`] carries that out or says that the thread must wait, and [`Thread::resume`] runs on
//! to the next. Every driver (search, replay, the live actors) does only that; they differ in who
//! goes next. Nothing here knows of I/O, clocks or tokio.

mod constraints;
mod executing;
mod initializing;
mod loading;
mod op;
mod outcome;
mod state;
mod thread;
mod unloading;

pub use op::{Action, Cells, Op, Reply, holder, word};
pub use outcome::{Outcome, Status, ThreadOutcome, Threads, Verdict};
pub use state::State;
pub use thread::{Activity, Event, Frame, Line, Observer, Stage, Thread};
pub use unloading::describe_keeper;
