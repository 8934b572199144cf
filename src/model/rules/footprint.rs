//! What each operation touches, and how it can block. The checker knows no more of an operation
//! than this and its [`Op::transition`]. A test holds every operation of random runs to it.

use super::constraints;
use super::op::{Action, Op};
use super::word::Cells;
use crate::model::program::{CellId, Program};

#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// What it does to its own cell.
    pub access: Access,
    pub role: Role,
    /// A counter, or a cell that stands for many. The analysis follows the value of neither, so any
    /// write there conflicts with any other use.
    pub also_reads: Option<CellId>,
    pub also_writes: Option<CellId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Its transition does not depend on the value, and leaves it.
    None,
    Read,
    /// Its transition does not depend on the value.
    Write,
    ReadWrite,
}

/// An operation's part in making threads wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It never waits.
    Plain,
    /// It waits while another thread holds the cell. The rule goes on alike whether or not its own thread does.
    Enter,
    /// It waits while another thread holds the cell, and the rule is told if its own thread does.
    Claim,
    /// Only the thread that holds the cell does this.
    Release,
    /// It waits for every thread that holds the cell, even its own. A thread holds its status until it ends.
    AwaitHolders,
    /// It waits for every thread that has yet to signal the cell.
    AwaitSignal,
    /// It waits for nobody in particular, and its thread does not count as blocked.
    AwaitStart,
}

impl Role {
    pub fn can_block(self) -> bool {
        !matches!(self, Self::Plain | Self::Release)
    }
}

impl Footprint {
    pub fn reads(self) -> bool {
        matches!(self.access, Access::Read | Access::ReadWrite)
    }

    pub fn writes(self) -> bool {
        matches!(self.access, Access::Write | Access::ReadWrite)
    }
}

impl Op {
    #[inline]
    pub fn footprint(self, program: &Program) -> Footprint {
        let own = Some(self.cell);
        let counter = Some(self.cell.counter());
        let (access, role, also_reads, also_writes) = match self.action {
            Action::Read | Action::Assert(_) | Action::Compare(_) => {
                (Access::Read, Role::Plain, None, None)
            }
            Action::Write(_) | Action::OpenLatch => (Access::Write, Role::Plain, None, None),
            Action::StoreEntry(_) | Action::Start => (Access::ReadWrite, Role::Plain, None, None),
            Action::Enter => (Access::ReadWrite, Role::Enter, None, None),
            Action::Claim => (Access::ReadWrite, Role::Claim, None, None),
            Action::Exit | Action::Finish(_) => (Access::Write, Role::Release, None, None),
            Action::AwaitRelease => (Access::Read, Role::Enter, None, None),
            Action::EnterRead => (Access::Read, Role::Enter, None, counter),
            Action::ExitRead | Action::Notify => (Access::None, Role::Plain, None, own),
            Action::AwaitReaders => (Access::None, Role::AwaitHolders, own, None),
            Action::CountNotifications => (Access::None, Role::Plain, own, None),
            Action::AwaitNotification(_) => (Access::None, Role::AwaitSignal, own, None),
            Action::AwaitLatch => (Access::Read, Role::AwaitSignal, None, None),
            Action::Publish(binding) | Action::Record(binding) => {
                let ties = program[binding].ties;
                (Access::ReadWrite, Role::Plain, ties, ties)
            }
            Action::Constrain(constraint) => {
                let ties = program[program[constraint].sides[0]].ties;
                (Access::ReadWrite, Role::Plain, ties, ties)
            }
            Action::JoinPlaceholder(_) => (Access::ReadWrite, Role::Plain, None, counter),
            Action::LeavePlaceholder => (Access::ReadWrite, Role::Plain, counter, counter),
            Action::AwaitStart => (Access::Read, Role::AwaitStart, None, None),
            Action::Join(_) => (Access::Read, Role::AwaitHolders, None, None),
            Action::End | Action::Refer(_) => (Access::Write, Role::Plain, None, program.heap),
            Action::Pin => (Access::Read, Role::Plain, None, program.heap),
            Action::Unpin => (Access::None, Role::Plain, None, program.heap),
            Action::Collect(_) => (Access::None, Role::Plain, program.heap, None),
        };
        Footprint {
            access,
            role,
            also_reads,
            also_writes,
        }
    }

    /// The conditions that its transition can be given, in this state or in any later one.
    pub fn possible_conditions(self, program: &Program, cells: &impl Cells) -> &'static [bool] {
        let may_be_false = match self.action {
            Action::Publish(binding) | Action::Record(binding) => {
                constraints::can_refuse(program, cells, &[binding])
            }
            Action::Constrain(constraint) => {
                constraints::can_refuse(program, cells, &program[constraint].sides)
            }
            _ => self.footprint(program).also_reads.is_some(),
        };
        if may_be_false {
            &[true, false]
        } else {
            &[true]
        }
    }
}
