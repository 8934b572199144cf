//! A body's instructions as Java statements, each the real bytecode for its step.

use super::names::Names;
use super::plan::begins_statement;
use crate::confirm::{comment, literal};
use crate::explanation::phrase;
use crate::java::Throwable;
use crate::model::program::{
    BindingId, BodyId, Cell, CellId, ClassId, Instr, LoaderId, Owner, Piece, Program, Reading,
    SiteId, Trigger,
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
struct Step {
    /// An expression for the class that the step names, and that class if the source names it.
    class: String,
    named: Option<ClassId>,
    earlier: String,
    binding: Option<BindingId>,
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

    fn variable(&mut self, prefix: &str) -> String {
        self.variables += 1;
        format!("{prefix}{}", self.variables)
    }

    fn loader(&self, loader: LoaderId) -> String {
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
            if begins_statement(&program[id], index) {
                self.line("gate();");
            }
            let next = program[id].code.get(index + 1).map(|(instr, _)| instr);
            self.instruction(instr, next, *site, &mut step)?;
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
        instr: &Instr,
        next: Option<&Instr>,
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
            _ if step.is_dead
                && !matches!(instr, Instr::Call(_) | Instr::Try(_) | Instr::Using(..)) =>
            {
                return Ok(());
            }
            &Instr::Entry(binding, _) | &Instr::ForName(binding) | &Instr::Require(binding) => {
                self.resolve(instr, binding, step)
            }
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
            &Instr::Get(cell, Reading::Assert { equal, value }) => {
                format!(
                    "check({} {} {value});",
                    self.field(cell, named(step)?),
                    if equal { "==" } else { "!=" }
                )
            }
            &Instr::Get(cell, Reading::Argument) => {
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
            &Instr::Call(body) | &Instr::Try(body) | &Instr::Using(_, body)
                if program[body].nested =>
            {
                return self.block(instr, body, site, step);
            }
            &Instr::Call(method)
                if program[site]
                    .text
                    .split_whitespace()
                    .any(|word| word == "main")
                    && step.named.is_none() =>
            {
                format!(
                    "invoke({}, {});",
                    step.class,
                    literal(&self.method_name(method))
                )
            }
            Instr::Call(_) | Instr::Try(_) | Instr::Using(..) => return Ok(()),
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
            &Instr::Keep(cell, keeps) => {
                let Cell::Reference { holder, .. } = program[cell] else {
                    unreachable!("only a reference is kept")
                };
                let kept = if keeps && step.binding.is_some() {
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

    fn resolve(&mut self, instr: &Instr, binding: BindingId, step: &mut Step) -> String {
        let program = self.program;
        let names = self.names;
        step.is_dead = program[binding].yields.is_none_or(|class| {
            !names.is_sound[class.index()] || program[program[class].binding].own != Some(class)
        });
        step.named = names
            .of_binding(program, binding)
            .filter(|_| matches!(instr, Instr::Entry(..)));
        step.binding = Some(binding);
        step.earlier = std::mem::take(&mut step.class);
        step.class = step.named.map_or_else(
            || self.variable("type"),
            |class| format!("{}.class", names.class(class)),
        );
        match instr {
            Instr::Entry(..) => format!("use({});", step.class),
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
        if self.program[*class].is_interface {
            format!("slot({})[0]", cell.0)
        } else {
            format!("{named}.{}", self.names.member(*class, name))
        }
    }

    fn block(
        &mut self,
        instr: &Instr,
        body: BodyId,
        site: SiteId,
        step: &Step,
    ) -> Result<(), Unsupported> {
        let program = self.program;
        let name = self.variable(if let Instr::Try(_) = instr {
            "thrown"
        } else {
            "held"
        });
        let monitor = program[body].monitor.map(|cell| match program[cell] {
            Cell::ClassMonitor(_) if step.binding.is_some() => step.class.clone(),
            Cell::LoaderMonitor(loader) => format!("loader({})", self.loader(loader)),
            _ => format!("monitor({})", literal(&phrase::lock(program, cell))),
        });
        let (opening, closing): (Vec<String>, Vec<String>) = match (instr, monitor) {
            (Instr::Try(_), _) => (
                vec![],
                vec![
                    format!("}} catch (Throwable {name}) {{"),
                    format!("caught({name});"),
                ],
            ),
            (&Instr::Using(loader, _), _) => (
                vec![format!("Object {name} = pin({});", self.loader(loader))],
                vec!["} finally {".to_owned(), format!("{name} = unpin({name});")],
            ),
            (_, Some(monitor)) => (
                vec![format!("synchronized ({monitor}) {{")],
                ["} finally {", "gate();", "}"].map(str::to_owned).to_vec(),
            ),
            (_, None) => return self.body(body, Some(site)),
        };
        for line in opening.iter() {
            self.line(line);
        }
        self.line("try {");
        self.body(body, Some(site))?;
        for line in closing.iter() {
            self.line(line);
        }
        self.line("}");
        // What javac kept in the block's slots, a throwable or a monitor, would keep a loader. New locals overwrite it.
        if program.loaders.iter().any(|loader| loader.root.is_some()) {
            self.line("{ Object a = null, b = null, c = null, d = null, e = null, f = null; }");
        }
        Ok(())
    }
}
