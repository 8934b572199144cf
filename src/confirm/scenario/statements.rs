//! A body's instructions as Java statements, each the real bytecode for its step.

use super::gates::begins_statement;
use super::names::Names;
use crate::confirm::{comment, literal};

use crate::java::Throwable;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{
    BindingId, BodyId, Cell, CellId, ClassId, Instr, LoaderId, Owner, Piece, Program, SiteId,
    Trigger,
};
use crate::support::id::Id;

/// A step that Java cannot express, and why.
pub type Unsupported = (SiteId, &'static str);

pub struct Writer<'a> {
    pub program: &'a Program,
    pub names: &'a Names,
    pub text: String,
    pub depth: usize,
    /// The parameter types of each method, which its `signatures` give it.
    pub parameters: rustc_hash::FxHashMap<BodyId, Vec<ClassId>>,
    variables: usize,
}

/// What the statements of one step share.
#[derive(Default)]
pub struct Step {
    /// An expression for the class that the step names, and that class if the source names it.
    pub class: String,
    named: Option<ClassId>,
    earlier: String,
    pub binding: Option<BindingId>,
    is_constrained: bool,
    arguments: Vec<String>,
    /// Its class cannot be resolved, so the rest never runs.
    is_dead: bool,
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program, names: &'a Names) -> Self {
        Self {
            program,
            names,
            text: String::new(),
            depth: 0,
            parameters: Default::default(),
            variables: 0,
        }
    }

    pub fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.text += &if line.is_empty() {
            "\n".to_owned()
        } else {
            format!("{}{line}\n", "    ".repeat(self.depth))
        };
        self.depth += usize::from(line.ends_with('{') && !line.starts_with("//"));
    }

    pub fn variable(&mut self, prefix: &str) -> String {
        self.variables += 1;
        format!("{prefix}{}", self.variables)
    }

    pub fn loader(&self, loader: LoaderId) -> String {
        literal(&self.program[loader].name)
    }

    fn request(&self, binding: BindingId) -> String {
        format!(
            "{}, {}",
            literal(self.names.runtime(&self.program[binding].name)),
            self.loader(self.program[binding].loader)
        )
    }

    pub fn body(&mut self, id: BodyId, outer: Option<SiteId>) -> Result<(), Unsupported> {
        let program = self.program;
        let mut last = outer;
        let mut step = Step::default();
        if self.depth > 100 {
            return Err((
                outer.unwrap_or(SiteId(0)),
                "its locks are nested too deeply for javac",
            ));
        }
        for (index, (instr, site)) in program[id].code.iter().enumerate() {
            if last.replace(*site) != Some(*site) {
                self.line(&format!("// {}", comment(&program[*site].text)));
                step = Step::default();
            }
            if begins_statement(program, &program[id], index) {
                self.line("gate();");
            }
            let next = program[id].code.get(index + 1).map(|(instr, _)| instr);
            let before = index
                .checked_sub(1)
                .map(|before| &program[id].code[before].0);
            self.instruction([before, next], instr, *site, &mut step)?;
            // A local would keep its class's loader.
            if program[id]
                .code
                .get(index + 1)
                .is_none_or(|(_, next)| next != site)
                && program.loaders.iter().any(|loader| loader.root.is_some())
            {
                for local in [&step.earlier, &step.class]
                    .into_iter()
                    .filter(|local| local.starts_with("type") && !local.contains('.'))
                {
                    self.line(&format!("{local} = null;"));
                }
            }
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        [before, next]: [Option<&Instr>; 2],
        instr: &Instr,
        site: SiteId,
        step: &mut Step,
    ) -> Result<(), Unsupported> {
        let program = self.program;
        let names = self.names;
        let named = |step: &Step| {
            step.named
                .map(|class| names.class(class))
                .ok_or((site, "Java cannot name a member through another loader"))
        };
        let statement = match instr {
            _ if instr.blocks().any(|block| program[block].nested) => {
                return self.blocks(instr, site, step);
            }
            _ if step.is_dead => return Ok(()),
            _ if let Some(statement) = self.use_of_real_class(instr, step) => statement,
            &Instr::Entry(cell) => self.resolve(instr, program.entry(cell).binding, step),
            &Instr::ForName(request) | &Instr::Require(request) => {
                self.resolve(instr, request.binding, step)
            }
            &Instr::ImplicitEntry(cell) => {
                self.resolve(instr, program.entry(cell).binding, &mut Step::default())
            }
            Instr::ImplicitMiss(_) => unreachable!("only real code has this"),
            &Instr::FindLoaded(binding) => format!(
                "if ((found = findLoaded({})) != null) return found;",
                self.request(binding)
            ),
            &Instr::Ask(binding) => format!(
                "if ((found = ask({})) != null) return found;",
                self.request(binding)
            ),
            &Instr::Define(class, how) => {
                let request = self.request(program[class].binding);
                let mut statement = format!("found = define({request});");
                if how.retries {
                    statement = format!(
                        "try {{ {statement} }} catch (LinkageError duplicate) {{ return \
                         findLoadedOrThrow({request}, duplicate); }}"
                    );
                }
                if how.goes_on {
                    statement
                } else {
                    statement + " if (found != null) return found;"
                }
            }
            Instr::Return => "if (true) return found == null ? Object.class : found;".to_owned(),
            Instr::Throw(Throwable::ClassNotFoundException) => "throwNotFound();".to_owned(),
            &Instr::Wait(condition) => {
                let monitor = self.monitor(condition.monitor, &step.earlier);
                format!(
                    "while (!({} {})) waitOn({monitor});",
                    self.field(condition.field, named(step)?),
                    condition.test
                )
            }
            &Instr::Notify(cell) => {
                let Cell::Notifications(monitor) = program[cell] else {
                    unreachable!("only a monitor is notified")
                };
                format!("notifyOn({});", self.monitor(monitor, &step.class))
            }
            &Instr::Await(latch) => format!("await({});", latch.0),
            &Instr::Signal(latch) => format!("signal({});", latch.0),
            &Instr::LoadClass(binding) => format!("load({});", self.request(binding)),
            &Instr::Constrain(_) if !matches!(next, Some(Instr::Constrain(_) | Instr::Link(_))) => {
                return Err((
                    site,
                    "a method handle would load the classes of its signature",
                ));
            }
            Instr::Constrain(_) => {
                step.is_constrained = true;
                return Ok(());
            }
            Instr::Link(_) if matches!(next, Some(Instr::Initialize(..))) => return Ok(()),
            // Only java.lang.Object is never resolved, and there is nothing to do for it.
            Instr::Link(_) | Instr::Initialize(..) if step.binding.is_none() => return Ok(()),
            Instr::Link(_) => format!("link({});", step.class),
            Instr::Initialize(_, Trigger::Field(_) | Trigger::Handle) if step.is_constrained => {
                return Err((site, "only a call can have a signature here"));
            }
            Instr::Initialize(_, Trigger::New) if step.named.is_some() => {
                format!("new {}();", named(step)?)
            }
            Instr::Initialize(_, Trigger::New | Trigger::Reflection) => {
                format!("initialize({});", step.class)
            }
            Instr::Initialize(declarer, Trigger::Field(name)) => {
                format!("use({}.{});", named(step)?, names.member(*declarer, name))
            }
            Instr::Initialize(_, trigger) => match next {
                Some(&Instr::Call(method))
                    if *trigger == Trigger::Handle && self.parameters.contains_key(&method) =>
                {
                    return Err((
                        site,
                        "a method handle would load the classes of its signature",
                    ));
                }
                Some(&Instr::Call(method)) if *trigger == Trigger::Handle => {
                    format!(
                        "invoke({}, {});",
                        step.class,
                        literal(&self.method_name(method))
                    )
                }
                Some(&Instr::Call(method)) => format!(
                    "{}.{}({});",
                    named(step)?,
                    self.method_name(method),
                    vec!["null"; self.parameters.get(&method).map_or(0, Vec::len)].join(", ")
                ),
                _ => unreachable!("a call follows its trigger"),
            },
            &Instr::Assert(cell, test) => {
                format!("check({} {test});", self.field(cell, named(step)?))
            }
            &Instr::Get(cell) => {
                step.arguments.push(self.variable("value"));
                format!(
                    "int {} = {};",
                    step.arguments[step.arguments.len() - 1],
                    self.field(cell, named(step)?)
                )
            }
            &Instr::Put(cell, value) => format!("{} = {value};", self.field(cell, named(step)?)),
            Instr::Print(pieces) => {
                let template: String = pieces
                    .iter()
                    .map(|piece| {
                        if let Piece::Text(text) = piece {
                            text.replace('%', "%%")
                        } else {
                            "%d".to_owned()
                        }
                    })
                    .collect();
                format!(
                    "print({});",
                    [vec![literal(&template)], step.arguments.clone()]
                        .concat()
                        .join(", ")
                )
            }
            &Instr::Call(method)
                if matches!(before, Some(Instr::Initialize(_, Trigger::Reflection))) =>
            {
                format!(
                    "invoke({}, {});",
                    step.class,
                    literal(&self.method_name(method))
                )
            }
            Instr::Call(_)
            | Instr::Try(_)
            | Instr::Using(..)
            | Instr::Finally(..)
            | Instr::ForContext(_) => return Ok(()),
            &Instr::Start(thread) => format!("start({});", literal(&program[thread].name)),
            &Instr::Join(thread) => format!("join({});", literal(&program[thread].name)),
            Instr::Throw(Throwable::RuntimeException) => "throwException();".to_owned(),
            Instr::Throw(Throwable::Error) => "throwError();".to_owned(),
            Instr::Throw(Throwable::AssertionError) => "check(false);".to_owned(),
            Instr::Throw(Throwable::ClassCastException) => {
                format!("cast({}, {});", step.earlier, step.class)
            }
            Instr::Throw(_) => {
                return Err((
                    site,
                    "the class that this loader finds lacks the member, which javac refuses",
                ));
            }
            Instr::Spin => "spin();".to_owned(),
            Instr::Work(_) => return Ok(()),
            &Instr::Drop(loader) => format!("drop({});", self.loader(loader)),
            &Instr::Collect(loader) => format!("gc({});", self.loader(loader)),
            &Instr::Keep(cell) | &Instr::Forget(cell) => {
                let Cell::Reference { holder, .. } = program[cell] else {
                    unreachable!("only a reference is kept")
                };
                let kept = if matches!(instr, Instr::Keep(_)) && step.binding.is_some() {
                    &step.class
                } else {
                    "null"
                };
                format!(
                    "keep({}, {}, {kept});",
                    self.loader(holder.map_or(LoaderId::APP, |holder| program[holder].loader)),
                    cell.0
                )
            }
        };
        self.line(&statement);
        Ok(())
    }

    /// Only reflection can use a real class's members, and its constructors' arguments are not known.
    fn use_of_real_class(&self, instr: &Instr, step: &Step) -> Option<String> {
        let program = self.program;
        let is_real = |class: ClassId| program[class].origin.is_some();
        let member = |name: &str| format!("{}, {}", step.class, literal(name));
        Some(match instr {
            Instr::Initialize(class, Trigger::New) if program.superclasses(*class).any(is_real) => {
                format!("initialize({});", step.class)
            }
            Instr::Initialize(class, Trigger::Field(name)) if is_real(*class) => {
                format!("RealClasses.get({});", member(name))
            }
            Instr::Initialize(class, Trigger::Method | Trigger::Handle) if is_real(*class) => {
                "// The call initializes it.".to_owned()
            }
            &Instr::Call(method)
                if let Owner::Method(class, name) = &program[method].owner
                    && is_real(*class) =>
            {
                format!("RealClasses.call({});", member(name))
            }
            &Instr::Put(cell, value)
                if let Cell::Static(class, name) = &program[cell]
                    && is_real(*class) =>
            {
                format!("RealClasses.put({}, {value});", member(name))
            }
            _ => return None,
        })
    }

    fn resolve(&mut self, instr: &Instr, binding: BindingId, step: &mut Step) -> String {
        let program = self.program;
        let names = self.names;
        step.is_dead = program[binding].yields.is_none_or(|class| {
            !names.is_sound[class.index()] || program[program[class].binding].own != Some(class)
        });
        step.named = names
            .of_binding(program, binding)
            .filter(|_| matches!(instr, Instr::Entry(_) | Instr::ImplicitEntry(_)));
        step.binding = Some(binding);
        step.earlier = std::mem::take(&mut step.class);
        step.class = step.named.map_or_else(
            || self.variable("type"),
            |class| format!("{}.class", names.class(class)),
        );
        match instr {
            Instr::Entry(_) | Instr::ImplicitEntry(_) => format!("use({});", step.class),
            Instr::ForName(request) if request.domain_check.is_some() => format!(
                "Class<?> {0}; try {{ {0} = Class.forName({1}); }} catch (ClassNotFoundException \
                 missing) {{ {0} = rethrow(missing); }}",
                step.class,
                literal(names.runtime(&program[binding].name))
            ),
            Instr::ForName(_) => format!(
                "Class<?> {} = forName({});",
                step.class,
                self.request(binding)
            ),
            _ => format!(
                "Class<?> {} = require({});",
                step.class,
                self.request(binding)
            ),
        }
    }

    pub fn method_name(&self, method: BodyId) -> String {
        let Owner::Method(class, name) = &self.program[method].owner else {
            unreachable!("only a method has a name")
        };
        self.names.member(*class, name)
    }

    /// An interface's fields are final, so their values are kept beside them.
    fn field(&self, cell: CellId, named: &str) -> String {
        let Cell::Static(class, name) = &self.program[cell] else {
            unreachable!("only a static is read or written")
        };
        if self.program[*class].origin.is_some() {
            format!("RealClasses.get({named}.class, {})", literal(name))
        } else if self.program[*class].is_interface {
            format!("slot({})[0]", cell.0)
        } else {
            format!("{named}.{}", self.names.member(*class, name))
        }
    }
}
