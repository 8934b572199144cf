//! Families of ordinary scenarios, each with about n threads.

use serde_json::{Value, json};

use super::Tables;

pub const ALL: [&str; 20] = [
    "mutex-flag",
    "drivers",
    "caught-violation",
    "gate-per-worker",
    "lazy-singleton",
    "double-checked",
    "run-once",
    "failing-singleton",
    "first-initializes",
    "second-chance",
    "undeploy",
    "racy-setting",
    "readers",
    "start-gate",
    "waiters",
    "connection-pool",
    "life-cycle",
    "package-locks",
    "lazy-activation",
    "context-loaders",
];

/// Steps with `; ` between them.
fn steps(text: &str) -> Value {
    json!(Vec::from_iter(text.split("; ")))
}

pub fn family(name: &str, n: usize) -> Tables {
    let each = |table: &dyn Fn(usize) -> Value| Vec::from_iter((0..n).map(table));
    let workers = |text: &dyn Fn(usize) -> String| {
        each(&|i| json!({ "name": format!("t{i}"), "steps": steps(&text(i)) }))
    };
    let thread = |name: &str, text: &str| json!({ "name": name, "steps": steps(text) });
    let own_class = |i| json!({ "name": format!("C{i}"), "clinit": ["work 1"] });
    let all = |verb: &str| Vec::from_iter((0..n).map(|i| format!("{verb}{i}"))).join("; ");
    let mut it = Tables {
        verdict: Some("ok"),
        ..Tables::default()
    };
    match name {
        "mutex-flag" => {
            let body =
                steps("lock M; assert Res.busy == 0; put Res.busy = 1; put Res.busy = 0; unlock M");
            it.classes =
                vec![json!({ "name": "Res", "fields": ["busy"], "methods": { "use": body } })];
            it.threads = workers(&|_| "call Res.use".to_owned());
        }
        "drivers" => {
            let register = steps("lock class Manager; put Manager.any = 1; unlock class Manager");
            it.classes =
                each(&|i| json!({ "name": format!("D{i}"), "clinit": ["call Manager.register"] }));
            it.classes.push(json!({ "name": "Manager", "fields": ["any"], "methods": { "register": register } }));
            it.threads = workers(&|i| format!("forname D{i}; assert Manager.any == 1"));
        }
        "caught-violation" => {
            let post = steps("new Event; call Host.post");
            it.loaders = each(&|i| json!({ "name": format!("p{i}") }));
            it.loaders
                .push(json!({ "name": "q", "delegation": "child-first" }));
            it.classes = each(
                &|i| json!({ "name": format!("P{i}"), "loader": format!("p{i}"), "clinit": post }),
            );
            it.classes.extend([json!({ "name": "Event" }), json!({ "name": "Event", "loader": "q" }), json!({ "name": "Q", "loader": "q", "clinit": post }),
json!({ "name": "Host", "methods": { "post": [] }, "signatures": { "post": ["Event"] } })]);
            it.threads = workers(&|i| format!("forname P{i} via p{i}"));
            it.threads.extend([
                thread("bad", "try forname Q via q"),
                thread("main", &format!("new Event; start bad; {}", all("start t"))),
            ]);
        }
        "gate-per-worker" => {
            let unlocks = Vec::from_iter((0..n).rev().map(|i| format!("unlock G{i}"))).join("; ");
            it.threads =
                workers(&|i| format!("lock G{i}; lock A; lock B; unlock B; unlock A; unlock G{i}"));
            it.threads.push(thread(
                "admin",
                &format!(
                    "{}; lock B; lock A; unlock A; unlock B; {unlocks}",
                    all("lock G")
                ),
            ));
        }
        "lazy-singleton" => {
            let methods = json!({ "make": steps("assert Cache.made == 0; new Holder; put Cache.made = 1"), "get": steps("lock class Cache; try call Cache.make; unlock class Cache") });
            it.classes = vec![
                json!({ "name": "Cache", "fields": ["made"], "methods": methods }),
                json!({ "name": "Holder", "fields": ["ready"], "clinit": ["put Holder.ready = 1"] }),
            ];
            it.threads = workers(&|_| {
                "call Cache.get; assert Cache.made == 1; assert Holder.ready == 1".to_owned()
            });
        }
        "double-checked" => {
            let methods = json!({ "make": steps("assert S.made == 0; put S.data = 1; put S.made = 1"), "slow": steps("assert S.made == 0; lock class S; try call S.make; unlock class S") });
            it.classes =
                vec![json!({ "name": "S", "fields": ["made", "data"], "methods": methods })];
            it.threads = workers(&|_| "try call S.slow; assert S.data == 1".to_owned());
        }
        "run-once" => {
            let methods = json!({ "open": steps("assert Db.opened == 0; put Db.opened = 1"), "make": steps("assert Db.made == 0; call Db.open; put Db.made = 1") });
            it.classes = each(&own_class);
            it.classes
                .push(json!({ "name": "Db", "fields": ["made", "opened"], "methods": methods }));
            it.threads = workers(&|i| {
                format!("lock m; try call Db.make; unlock m; new C{i}; assert Db.made == 1")
            });
        }
        "failing-singleton" => {
            let methods = json!({ "make": steps("assert S.made == 0; new Native; put S.made = 1"), "get": steps("lock class S; try call S.make; unlock class S") });
            it.classes = vec![
                json!({ "name": "S", "fields": ["made"], "methods": methods }),
                json!({ "name": "Native", "clinit": ["throw error"] }),
            ];
            it.threads = workers(&|_| "call S.get; assert S.made == 0".to_owned());
        }
        "first-initializes" => {
            let claim = steps(
                "lock m; assert S.claimed == 0; put S.claimed = 1; unlock m; work 1; signal ready",
            );
            let methods = json!({ "claim": claim, "get": steps("try call S.claim; await ready") });
            it.classes = each(&own_class);
            it.classes
                .push(json!({ "name": "S", "fields": ["claimed"], "methods": methods }));
            it.threads = workers(&|i| format!("call S.get; new C{i}"));
        }
        "second-chance" => {
            it = family("package-locks", n);
            it.loaders[0]["load_class"] = steps("find_loaded; ask parent; define or find_loaded");
        }
        "undeploy" => {
            it.loaders = vec![json!({ "name": "web" })];
            it.classes = each(
                &|i| json!({ "name": format!("S{i}"), "loader": "web", "clinit": ["new Shared"] }),
            );
            it.classes
                .push(json!({ "name": "Shared", "clinit": ["work 1"] }));
            it.threads = workers(&|i| format!("try forname S{i} via web"));
            it.threads.push(thread("admin", "drop web; gc web"));
        }
        "racy-setting" => {
            it.classes = vec![
                json!({ "name": "Settings", "fields": ["set"] }),
                json!({ "name": "Pool", "clinit": ["assert Settings.set == 1"] }),
            ];
            it.threads = workers(&|_| "try new Pool".to_owned());
            it.threads.push(thread("main", "put Settings.set = 1"));
        }
        "readers" => {
            it.classes = each(&own_class);
            it.classes
                .push(json!({ "name": "Config", "fields": ["stale"] }));
            it.threads = workers(&|i| {
                format!("lock read rw; new C{i}; assert Config.stale == 0; unlock read rw")
            });
            it.threads.push(thread(
                "admin",
                "lock write rw; put Config.stale = 1; put Config.stale = 0; unlock write rw",
            ));
        }
        "start-gate" => {
            it.classes = vec![json!({ "name": "Config", "fields": ["ready"] })];
            it.threads =
                workers(&|i| format!("await go; assert Config.ready == 1; signal done{i}"));
            it.threads.push(thread(
                "main",
                &format!("put Config.ready = 1; signal go; {}", all("await done")),
            ));
        }
        "waiters" => {
            it.classes = vec![json!({ "name": "Flag", "fields": ["up"] })];
            it.threads = workers(&|_| "lock m; wait m until Flag.up == 1; unlock m".to_owned());
            it.threads.push(thread(
                "setter",
                "lock m; put Flag.up = 1; notify m; unlock m",
            ));
        }
        "connection-pool" => {
            let methods = json!({ "take": steps("lock m; wait m until Pool.busy == 0; put Pool.busy = 1; unlock m"), "give": steps("lock m; put Pool.busy = 0; notify m; unlock m") });
            it.classes = each(&own_class);
            it.classes
                .push(json!({ "name": "Pool", "fields": ["busy"], "methods": methods }));
            it.threads = workers(&|i| format!("call Pool.take; new C{i}; call Pool.give"));
        }
        "life-cycle" => {
            let until = |test| format!("lock m; wait m until Server.state {test}; unlock m");
            let set = |state| format!("lock m; put Server.state = {state}; notify m; unlock m");
            it.classes = each(&own_class);
            it.classes
                .push(json!({ "name": "Server", "fields": ["state"] }));
            it.threads = workers(&|i| format!("{}; new C{i}; {}", until("!= 0"), until("== 2")));
            it.threads.push(thread(
                "main",
                &format!(
                    "{}; {}; {}; {}",
                    all("start t"),
                    set(1),
                    set(2),
                    all("join t")
                ),
            ));
        }
        "package-locks" => {
            it.loaders = vec![
                json!({ "name": "L", "parallel_capable": true, "load_class": steps("lock package; find_loaded; ask parent; define; unlock package") }),
            ];
            it.classes = each(
                &|i| json!({ "name": format!("p{}.C{i}", i % 10), "loader": "L", "extends": "base.Base" }),
            );
            it.classes
                .push(json!({ "name": "base.Base", "loader": "L" }));
            it.threads = workers(&|i| format!("forname p{}.C{i} via L", i % 10));
        }
        "lazy-activation" => {
            let body = |i| {
                steps(&format!(
                    "ask b0 for api.*; lock name; find_loaded; ask parent; define; unlock name; then new Activator via b{i} for Service"
                ))
            };
            it.loaders = each(
                &|i| json!({ "name": format!("b{}", i + 1), "parallel_capable": true, "load_class": body(i + 1) }),
            );
            it.loaders
                .push(json!({ "name": "b0", "parallel_capable": true }));
            it.classes = each(
                &|i| json!({ "name": "Service", "loader": format!("b{}", i + 1), "extends": "api.Base" }),
            );
            it.classes.extend(each(&|i| json!({ "name": "Activator", "loader": format!("b{}", i + 1), "clinit": ["new api.Base"] })));
            it.classes
                .push(json!({ "name": "api.Base", "loader": "b0" }));
            it.threads = workers(&|i| format!("forname Service via b{}", i + 1));
        }
        "context-loaders" => {
            it.loaders = each(&|i| json!({ "name": format!("w{i}"), "delegation": "child-first" }));
            it.classes = each(&|i| json!({ "name": "Provider", "loader": format!("w{i}") }));
            it.classes.push(json!({ "name": "Factory", "methods": { "find": ["try forname Provider via context"] } }));
            it.threads = each(
                &|i| json!({ "name": format!("t{i}"), "context": format!("w{i}"), "steps": ["call Factory.find"] }),
            );
        }
        _ => panic!("no family is called {name}"),
    }
    it
}
