//! Runs the product's own mailbox, actors and rules under loom, which tries their interleavings.
//!
//! The files of the live runtime are compiled again here, where `sync` is loom's.

#[path = "../src/runtime/actor.rs"]
mod actor;
mod deliveries;
mod harness;
mod initialization;
#[path = "../src/runtime/jvm.rs"]
mod jvm;
mod loading;
#[path = "../src/runtime/mailbox.rs"]
mod mailbox;

use clinch::model;

mod sync {
    pub use loom::sync::Mutex;
    pub use loom::sync::atomic::{AtomicUsize, Ordering};
}

#[test]
fn a_mailbox_delivers_racing_messages_in_either_order() {
    use std::sync::{Arc, Mutex};

    let firsts = Arc::new(Mutex::new(std::collections::BTreeSet::new()));
    let seen = firsts.clone();
    loom::model(move || {
        let mailbox = Arc::new(mailbox::Mailbox::new());
        for message in [1, 2] {
            let mailbox = mailbox.clone();
            loom::thread::spawn(move || mailbox.send(message));
        }
        let [first, second] = [(); 2].map(|()| harness::block_on(mailbox.receive()).unwrap());
        assert_eq!(first + second, 3);
        seen.lock().unwrap().insert(first);
    });
    assert_eq!(firsts.lock().unwrap().len(), 2);
}
