//! Imports run one way.

use crate::support::files;

/// A module may use only itself and those after it.
const LAYERS: [&str; 12] = [
    "cli",
    "report",
    "diagnose",
    "scan",
    "confirm",
    "runtime",
    "checker",
    "explanation",
    "scenario",
    "model",
    "java",
    "support",
];

#[test]
fn a_module_uses_only_the_layers_below_it() {
    let layer = |module: &str| {
        LAYERS
            .iter()
            .position(|&listed| listed == module)
            .expect(module)
    };
    for file in files("src", "rs") {
        let module = file.iter().nth(1).unwrap().to_str().unwrap();
        if module == "lib.rs" || module == "main.rs" {
            continue;
        }
        for path in std::fs::read_to_string(&file)
            .unwrap()
            .split("crate::")
            .skip(1)
        {
            let used = path
                .split(|c: char| !c.is_ascii_lowercase())
                .next()
                .unwrap();
            assert!(layer(used) >= layer(module), "{file:?} uses {used}");
        }
    }
}
