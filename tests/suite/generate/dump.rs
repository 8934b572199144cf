//! A thread dump of any size.

use std::fmt::Write;

/// Two threads deadlock, half of the others wait behind them, and the rest are idle. JDK 8 does not name the class.
pub fn crowd(threads: usize, names_class: bool) -> String {
    let mut text = "Full thread dump OpenJDK 64-Bit Server VM:\n".to_owned();
    for number in 0..threads {
        let (doing, state, top, class) = match number {
            0 => (
                "in Object.wait()",
                "RUNNABLE",
                "app.Left.<clinit>(Left.java:3)",
                Some("app.Right"),
            ),
            1 => (
                "in Object.wait()",
                "RUNNABLE",
                "app.Right.<clinit>(Right.java:3)",
                Some("app.Left"),
            ),
            _ if number % 2 == 0 => (
                "in Object.wait()",
                "RUNNABLE",
                "app.Page.render(Page.java:9)",
                Some("app.Left"),
            ),
            _ => (
                "waiting on condition",
                "WAITING (parking)",
                "jdk.internal.misc.Unsafe.park(Native Method)",
                None,
            ),
        };
        writeln!(text, "\n\"worker-{number}\" #{number} prio=5 tid={number:#x} nid={number:#x} {doing}\n   java.lang.Thread.State: {state}\n\tat {top}").unwrap();
        if let Some(class) = class.filter(|_| names_class) {
            writeln!(
                text,
                "\t- waiting on the Class initialization monitor for {class}"
            )
            .unwrap();
        }
        for depth in 0..30 {
            writeln!(
                text,
                "\tat org.example.server.Filter{depth}.doFilter(Filter{depth}.java:{})",
                depth + 10
            )
            .unwrap();
        }
    }
    text + "\nJNI global refs: 7, weak refs: 0\n"
}
