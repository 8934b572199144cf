//! Boxes and arrows: a cycle, or the tree of loaders.

use crate::support::id::Id;
use askama::Template;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::java::without_package;
use crate::model::program::{LoaderId, Program};

const MAX_IN_CYCLE: usize = 8;
const MAX_LOADERS: usize = 16;
const MAX_LABEL_LENGTH: usize = 44;
/// About the width of a character, and the height of a row of boxes, in pixels.
const CHARACTER: usize = 8;
const ROW: usize = 58;

#[derive(Template)]
#[template(path = "diagram.svg")]
pub struct Diagram {
    title: &'static str,
    width: usize,
    height: usize,
    nodes: Vec<Node>,
    arrows: Vec<Arrow>,
}

struct Node {
    x: usize,
    y: usize,
    width: usize,
    label: String,
    note: String,
}

struct Arrow {
    path: String,
    class: &'static str,
}

/// The text within that many columns. It leaves out packages first, and then its start, as the end of a name says the most.
pub fn shortened(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let plain = Vec::from_iter(text.split(' ').map(without_package)).join(" ");
    if plain.width() <= columns {
        return plain;
    }
    let mut width = 1;
    let end = plain.chars().rev().take_while(|it| {
        width += it.width().unwrap_or(0);
        width <= columns
    });
    ['…']
        .into_iter()
        .chain(Vec::from_iter(end).into_iter().rev())
        .collect()
}

impl Diagram {
    /// A column of boxes, each with its depth, label and note.
    fn column(title: &'static str, rows: impl Iterator<Item = (usize, String, String)>) -> Self {
        let node = |(row, (depth, label, note)): (usize, (usize, String, String))| {
            let label = shortened(&label, MAX_LABEL_LENGTH);
            let note = shortened(&note, 60);
            Node {
                x: 40 + 28 * depth,
                y: 6 + ROW * row,
                width: 24 + (CHARACTER * label.width()).max(7 * note.width()),
                label,
                note,
            }
        };
        let nodes: Vec<_> = rows.enumerate().map(node).collect();
        let width = nodes
            .iter()
            .map(|node| node.x + node.width)
            .max()
            .unwrap_or(0)
            + 70;
        Self {
            title,
            width,
            height: ROW * nodes.len(),
            nodes,
            arrows: Vec::new(),
        }
    }

    /// Each box leads to the next, and the last back to the first.
    fn cycle(title: &'static str, mut rows: Vec<(String, String)>) -> Self {
        if rows.len() > MAX_IN_CYCLE {
            let more = (
                format!("{} more", rows.len() - MAX_IN_CYCLE + 1),
                "each waiting for the next".to_owned(),
            );
            rows.splice(MAX_IN_CYCLE - 1.., [more]);
        }
        let mut diagram = Self::column(
            title,
            rows.into_iter().map(|(label, note)| (0, label, note)),
        );
        let down = diagram
            .nodes
            .windows(2)
            .map(|pair| format!("M64 {}V{}", pair[0].y + 40, pair[1].y));
        let back = diagram
            .nodes
            .last()
            .map(|last| format!("M40 {}H12V20H40", last.y + 28));
        diagram.arrows = down
            .chain(back)
            .map(|path| Arrow {
                path,
                class: "waits",
            })
            .collect();
        diagram
    }

    pub fn of_waits(waits: Vec<(String, String)>) -> Option<Self> {
        (!waits.is_empty()).then(|| Self::cycle("The threads that wait for each other", waits))
    }

    /// Solid arrows lead to a parent, and dashed ones to a peer.
    pub fn of_loaders(program: &Program) -> Self {
        let mut order = Vec::new();
        let mut stack = vec![(0, LoaderId::BOOTSTRAP)];
        while order.len() < MAX_LOADERS
            && let Some((depth, id)) = stack.pop()
        {
            order.push((depth, id));
            stack.extend(
                (0..program.loaders.len())
                    .rev()
                    .map(LoaderId::new)
                    .filter(|&child| program[child].parent == Some(id))
                    .map(|child| (depth + 1, child)),
            );
        }
        let row = |&(depth, id): &(usize, LoaderId)| {
            let kind = if program[id].parallel_capable {
                "parallel-capable"
            } else {
                "serial"
            };
            (
                depth,
                program[id].name.to_string(),
                if id.is_builtin() {
                    "built in".to_owned()
                } else {
                    match program[id].locking {
                        Some(locking) => format!("{kind}, lock: {}", locking.name()),
                        None => format!("{kind}, load_class"),
                    }
                },
            )
        };
        let more = (program.loaders.len() > order.len()).then(|| {
            (
                3,
                format!("{} more", program.loaders.len() - order.len()),
                String::new(),
            )
        });
        let mut diagram = Self::column("The loaders", order.iter().map(row).chain(more));
        let node = |id: LoaderId| {
            order
                .iter()
                .position(|&(_, other)| other == id)
                .map(|row| &diagram.nodes[row])
        };
        let mut arrows = Vec::new();
        for (&(_, id), from) in order.iter().zip(&diagram.nodes) {
            let to_parent = program[id]
                .parent
                .and_then(node)
                .map(|to| format!("M{} {}H{}V{}", from.x, from.y + 20, to.x + 12, to.y + 40));
            arrows.extend(to_parent.map(|path| Arrow {
                path,
                class: "parent",
            }));
            for to in program[id]
                .peers
                .iter()
                .take(MAX_LOADERS)
                .filter_map(|&peer| node(peer))
            {
                let bend = diagram.width - if from.y < to.y { 40 } else { 4 };
                let shift = if from.y < to.y { 28 } else { 12 };
                let start = from.y + shift;
                let end = to.y + 40 - shift;
                arrows.push(Arrow {
                    path: format!(
                        "M{} {start}C{bend} {start} {bend} {end} {} {end}",
                        from.x + from.width,
                        to.x + to.width
                    ),
                    class: "peer",
                });
            }
        }
        diagram.arrows = arrows;
        diagram
    }
}
