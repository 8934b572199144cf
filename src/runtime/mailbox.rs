//! A queue with one reader. It is our own because loom cannot see inside tokio's channels.

use std::collections::VecDeque;
use std::task::{Poll, Waker};

use super::sync::Mutex;

pub struct Mailbox<T>(Mutex<Inner<T>>);

struct Inner<T> {
    messages: VecDeque<T>,
    reader: Option<Waker>,
    closed: bool,
}

impl<T> Mailbox<T> {
    pub fn new() -> Self {
        Self(Mutex::new(Inner {
            messages: VecDeque::new(),
            reader: None,
            closed: false,
        }))
    }

    pub fn send(&self, message: T) {
        self.change(|inner| inner.messages.push_back(message));
    }

    pub fn close(&self) {
        self.change(|inner| inner.closed = true);
    }

    fn change(&self, change: impl FnOnce(&mut Inner<T>)) {
        let mut inner = self.0.lock().expect("no holder of a mailbox panics");
        change(&mut inner);
        let reader = inner.reader.take();
        drop(inner);
        reader.into_iter().for_each(Waker::wake);
    }

    /// The next message, or none once the mailbox is empty and closed.
    pub async fn receive(&self) -> Option<T> {
        std::future::poll_fn(|context| {
            // Looking and registering under one lock is what keeps a wake-up from being lost.
            let mut inner = self.0.lock().expect("no holder of a mailbox panics");
            let message = inner.messages.pop_front();
            if message.is_some() || inner.closed {
                return Poll::Ready(message);
            }
            inner.reader = Some(context.waker().clone());
            Poll::Pending
        })
        .await
    }
}
