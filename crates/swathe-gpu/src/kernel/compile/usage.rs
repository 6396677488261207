//! What a program's results depend on. All else is left out.

use std::collections::{BTreeSet, HashSet};

use swathe::device::{Action, Node, Op, Program, Role, Statement};

#[derive(Default)]
pub struct Usage {
    /// The variables that are read, and those that are written to some purpose.
    pub read: BTreeSet<usize>,
    pub written: BTreeSet<usize>,
    /// Each node that is needed.
    pub nodes: BTreeSet<Node>,
    pub has_loops: bool,
}

/// Visits each statement, and after a loop those in it.
pub fn each<'a>(statements: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in statements {
        visit(statement);
        if let Action::Loop(body, _) = &statement.action {
            each(body, visit);
        }
    }
}

impl Usage {
    pub fn of(program: &Program) -> Self {
        let (mut usage, mut left) = (Self::default(), Vec::new());
        let mut assigned = vec![Vec::new(); program.variables.len()];
        each(&program.statements, &mut |&Statement { guard, ref action }| match action {
            Action::Load(_) => {}
            &Action::Assign(variable, value) if program.variables[variable].role == Role::Local => {
                assigned[variable].extend([guard, value])
            }
            &Action::Assign(variable, value) => {
                usage.written.insert(variable);
                left.extend([guard, value]);
            }
            Action::Send(_, words) | Action::Search(_, words) => {
                left.extend([&[guard], &words[..]].concat())
            }
            Action::Loop(..) | Action::Break | Action::Fail(_) => {
                usage.has_loops |= matches!(action, Action::Loop(..));
                left.push(guard);
            }
        });
        while let Some(node) = left.pop() {
            if usage.nodes.insert(node) {
                left.extend(&program.graph[node].arguments);
                usage.has_loops |= matches!(
                    program.graph[node].op,
                    Op::Count(_) | Op::Seek(_) | Op::DivWide | Op::RemWide | Op::SqrtWide
                );
                if let Op::Load(variable, _) = program.graph[node].op {
                    usage.read.insert(variable);
                    left.append(&mut assigned[variable]);
                }
            }
        }
        usage
    }

    /// The operation of each node that is needed, once.
    pub fn ops(&self, program: &Program) -> Vec<Op> {
        let mut seen = HashSet::new();
        self.nodes
            .iter()
            .map(|&node| program.graph[node].op)
            .filter(|&op| seen.insert(op))
            .collect()
    }
}
