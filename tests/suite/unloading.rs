//! What keeps a loader, as `gc` prints it. The conformance cases have no unloading.

use clinch::{Options, Scenario};

/// What a thread of the loader `home` prints. `web` is the parent of `page`.
fn printed(home: &str, steps: &str) -> Vec<String> {
    let text = format!(
        "loader = [{{ name = 'web' }}, {{ name = 'page', parent = 'web' }}]
         class = [{{ name = 'Listener', loader = 'web' }}, {{ name = 'Own', loader = 'web', clinit = ['keep Listener'] }}]
         thread = [{{ name = 't', loader = '{home}', steps = {:?} }}]",
        Vec::from_iter(steps.split("; "))
    );
    let mut runs = Scenario::parse(&text)
        .unwrap()
        .outcomes(&Options::default())
        .runs;
    assert_eq!(runs.len(), 1);
    runs.remove(0).outcome.threads.remove(0).output
}

#[test]
fn each_keeper_is_named() {
    assert_eq!(
        printed("app", "gc page"),
        ["page is kept by the program's reference to it"]
    );
    assert_eq!(
        printed("app", "load Listener via page; gc page"),
        ["page is kept by the program's reference to it"]
    );
    assert_eq!(
        printed("app", "drop web; gc web"),
        ["web is kept by loader page, which delegates to it"]
    );
    assert_eq!(
        printed("page", "drop page; gc page"),
        ["page is kept by thread t, which runs its code"]
    );
    assert_eq!(
        printed("app", "keep Listener via web; drop page; drop web; gc web"),
        ["web is kept by an instance of Listener in a static of the program"]
    );
}

#[test]
fn a_loader_goes_once_nothing_else_refers_to_it() {
    for uses in [
        "drop web",
        "load Listener via web",
        "forname Own via page",
        "keep Listener via web; forget Listener via web",
    ] {
        assert_eq!(
            printed("app", &format!("{uses}; drop page; drop web; gc web")),
            ["unloaded web"],
            "{uses}"
        );
    }
}

#[test]
fn a_dropped_loader_cannot_be_used() {
    assert_eq!(
        printed("app", "drop page; try load Listener via page"),
        ["caught java.lang.NullPointerException"]
    );
}
