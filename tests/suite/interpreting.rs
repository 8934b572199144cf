//! What the interpreter follows, on assembled classes. These tests need no JDK.

use clinch::{ClassPath, ScanOptions, Shape};
use proptest::prelude::*;

use crate::assemble;
use crate::bytecode::{Class, PUBLIC, STATIC, SYNCHRONIZED};
use crate::support::{clinch, folder};

const OBJECT: &str = "java/lang/Object";

fn write(classes: Vec<Class>) -> tempfile::TempDir {
    let folder = folder(&[("jdk/lib/rt.jar", ""), ("classes/empty", "")]);
    std::fs::write(folder.path().join("jdk/lib/rt.jar"), assemble::runtime()).unwrap();
    for class in classes {
        let file = folder.path().join(format!("classes/{}.class", class.name));
        std::fs::write(file, class.bytes()).unwrap();
    }
    folder
}

fn shapes(classes: Vec<Class>) -> Vec<Shape> {
    let folder = write(classes);
    let path = ClassPath::builder()
        .target(folder.path().join("classes"))
        .jdk(folder.path().join("jdk"));
    let scan = clinch::scan(&path.open().unwrap(), &ScanOptions::default()).unwrap();
    assert!(scan.is_conclusive());
    scan.findings.iter().map(|finding| finding.shape).collect()
}

/// Whether this initializer of `Base` is seen to need its subclass `Sub`.
fn needs_subclass(clinit: &str, mut others: Vec<Class>) -> bool {
    others.extend([
        Class::new("Base", OBJECT).clinit(clinit),
        Class::new("Sub", "Base"),
    ]);
    shapes(others) == [Shape::SuperclassUsesSubclass]
}

#[test]
fn a_branch_on_a_constant_goes_one_way() {
    assert!(needs_subclass(
        "iconst_1; ifeq 4; new Sub; pop; return",
        vec![]
    ));
    assert!(!needs_subclass(
        "iconst_0; ifeq 4; new Sub; pop; return",
        vec![]
    ));
}

#[test]
fn an_argument_decides_a_branch_in_the_callee() {
    let factory = || {
        Class::new("Factory", OBJECT).method(
            STATIC,
            "make (I)V",
            "iload_0; ifeq 4; new Sub; pop; return",
        )
    };
    assert!(needs_subclass(
        "iconst_1; invokestatic Factory make (I)V; return",
        vec![factory()]
    ));
    assert!(!needs_subclass(
        "iconst_0; invokestatic Factory make (I)V; return",
        vec![factory()]
    ));
}

#[test]
fn a_static_has_the_value_that_its_initializer_left() {
    let reads = "getstatic Settings on I; ifeq 4; new Sub; pop; return";
    let settings = |value| {
        Class::new("Settings", OBJECT)
            .field("on", "I")
            .clinit(&format!("{value}; putstatic Settings on I; return"))
    };
    assert!(needs_subclass(reads, vec![settings("iconst_1")]));
    assert!(!needs_subclass(reads, vec![settings("iconst_0")]));
}

#[test]
fn a_virtual_call_goes_to_the_class_that_was_allocated() {
    let tasks = || {
        vec![
            Class::new("Task", OBJECT).method(PUBLIC, "run ()V", "return"),
            Class::new("Cyclic", "Task").method(PUBLIC, "run ()V", "new Sub; pop; return"),
        ]
    };
    assert!(needs_subclass(
        "new Cyclic; invokevirtual Task run ()V; return",
        tasks()
    ));
    assert!(!needs_subclass(
        "new Task; invokevirtual Task run ()V; return",
        tasks()
    ));
}

#[test]
fn a_handler_is_entered_by_an_exception_that_is_thrown() {
    let classes = |code| {
        vec![
            Class::new("Oops", OBJECT),
            Class::new("Risky", OBJECT).method(STATIC, "act ()V", code),
        ]
    };
    let tries = "invokestatic Risky act ()V; return; catch Oops; new Sub; pop; return";
    assert!(needs_subclass(tries, classes("new Oops; athrow")));
    assert!(!needs_subclass(tries, classes("return")));
}

#[test]
fn a_synchronized_method_holds_its_monitor_across_a_first_use() {
    let classes = |flags| {
        let manager = Class::new("Manager", OBJECT)
            .method(
                PUBLIC | STATIC | flags,
                "connect ()V",
                "new Driver; pop; return",
            )
            .method(STATIC | SYNCHRONIZED, "register ()V", "return");
        vec![
            manager,
            Class::new("Driver", OBJECT).clinit("invokestatic Manager register ()V; return"),
        ]
    };
    assert_eq!(
        shapes(classes(SYNCHRONIZED)),
        [Shape::InitializerAgainstMonitor]
    );
    assert_eq!(shapes(classes(0)), []);
}

/// The factory is costly enough to be summarized, and makes the subclass only if it is given 1.
fn is_found_among(others: Vec<(String, usize)>, own: usize) -> bool {
    let work = "iconst_0; pop; ".repeat(600);
    let code = format!("iload_0; ifeq 4; new Sub; pop; {work}return");
    let mut classes = vec![Class::new("Factory", OBJECT).method(STATIC, "make (I)V", &code)];
    let call = |argument| format!("iconst_{argument}; invokestatic Factory make (I)V; return");
    for (name, argument) in others {
        classes.push(Class::new(name.leak(), OBJECT).clinit(&call(argument)));
    }
    needs_subclass(&call(own), classes)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30, failure_persistence: None, ..Default::default() })]

    #[test]
    fn other_callers_of_a_method_change_no_finding(
        others in prop::collection::vec(("[AZ][a-z]{6}", 0..2usize), 0..8),
        own in 0..2usize,
    ) {
        prop_assert_eq!(is_found_among(others, own), own == 1);
    }
}

#[test]
fn an_initializer_that_is_cut_short_is_inconclusive_until_a_baseline_accepts_it() {
    let mut deep = Class::new("Deep", OBJECT).clinit("invokestatic Deep m0 ()V; return");
    for level in 0..300 {
        deep = deep.method(
            STATIC,
            &format!("m{level} ()V"),
            &format!("invokestatic Deep m{} ()V; return", level + 1),
        );
    }
    let folder = write(vec![deep]);
    let [classes, jdk, baseline] =
        ["classes", "jdk", "baseline"].map(|name| folder.path().join(name).display().to_string());
    let scan = |options: &[&str]| clinch(&[&["scan", &classes, "--jdk", &jdk], options].concat());
    let plain = scan(&[]);
    assert!(
        plain.code == 3
            && plain.stdout.contains(": Deep\n")
            && plain.stdout.ends_with("(1 cut short)\n"),
        "{}",
        plain.stdout
    );
    let invocation = &scan(&["--format", "sarif"]).json()["runs"][0]["invocations"][0];
    assert!(invocation["executionSuccessful"] == false && invocation.to_string().contains("Deep"));
    assert_eq!(
        [
            scan(&["--write-baseline", &baseline]).code,
            scan(&["--baseline", &baseline]).code
        ],
        [0, 0]
    );
}
