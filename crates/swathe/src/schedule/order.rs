//! Puts systems in the one order that defines a schedule's result.
//!
//! It is the order of the stages and then of the list. A constraint moves only the system that
//! states it, and no further than it has to.
//!
//! Constraints that name one label go through one *gate*, so a thousand systems after another thousand
//! make two thousand edges and not a million. Gates are numbered after the systems.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::system::{System, SystemLabel};
use crate::{Error, Name, Result};

pub struct Order {
    /// Places in the list, in the order of running. A gate comes as soon as all before it have.
    pub sequence: Vec<usize>,
    /// For each system or gate, those of its stage that a constraint puts before it. No gate has a gate.
    pub earlier: Vec<Vec<usize>>,
}

struct Graph {
    earlier: Vec<Vec<usize>>,
    /// For each system or gate, those that it asked to go before.
    leads: Vec<Vec<usize>>,
}

impl Graph {
    fn add_gate(&mut self) -> usize {
        self.earlier.push(Vec::new());
        self.leads.push(Vec::new());
        self.earlier.len() - 1
    }

    fn constrain(&mut self, asker: usize, other: usize, goes_first: bool) {
        if goes_first {
            self.earlier[other].push(asker);
            self.leads[asker].push(other);
        } else {
            self.earlier[asker].push(other);
        }
    }
}

pub fn order(systems: &[System], stages: &[Name]) -> Result<Order> {
    let mut labelled = HashMap::<&SystemLabel, Vec<usize>>::new();
    for (index, system) in systems.iter().enumerate() {
        system.labels.iter().for_each(|label| labelled.entry(label).or_default().push(index));
    }
    let none = vec![Vec::new(); systems.len()];
    let mut graph = Graph { earlier: none.clone(), leads: none };
    let mut gates = HashMap::new();
    for (index, system) in systems.iter().enumerate() {
        let before = system.before.iter().map(|label| (label, true));
        for (label, goes_first) in before.chain(system.after.iter().map(|label| (label, false))) {
            let others = labelled.get(label).ok_or_else(|| {
                let (SystemLabel::Function(_, label) | SystemLabel::Text(label)) = label.clone();
                Error::UnknownLabel { system: system.name.clone(), label }
            })?;
            let mut node = index;
            // Through a gate, a system that has the label itself would wait for itself.
            if others.len() > 1 && others.binary_search(&index).is_err() {
                let known = gates.len();
                node = *gates
                    .entry((label, goes_first, system.stage))
                    .or_insert_with(|| graph.add_gate());
                graph.constrain(index, node, goes_first);
                if gates.len() == known {
                    continue;
                }
            }
            for &other in others.iter().filter(|&&other| other != index || others.len() == 1) {
                let (first, second) = if goes_first { (index, other) } else { (other, index) };
                if systems[first].stage > systems[second].stage {
                    let place =
                        |at: usize| (systems[at].name.clone(), stages[systems[at].stage].clone());
                    return Err(Error::StageOrder(Box::new([place(first), place(second)])));
                } else if systems[first].stage == systems[second].stage {
                    graph.constrain(node, other, goes_first);
                }
            }
        }
    }

    let Graph { earlier, leads } = graph;
    let mut places: Vec<_> = (0..earlier.len()).collect();
    for index in sort(systems, &earlier, &places)?.into_iter().rev() {
        places[index] = leads[index].iter().map(|&other| places[other]).fold(index, usize::min);
    }
    Ok(Order { sequence: sort(systems, &earlier, &places)?, earlier })
}

/// Of the systems that are free to run, always takes the one with the lowest place.
fn sort(systems: &[System], earlier: &[Vec<usize>], places: &[usize]) -> Result<Vec<usize>> {
    let mut later = vec![Vec::new(); earlier.len()];
    for (index, earlier) in earlier.iter().enumerate() {
        earlier.iter().for_each(|&first| later[first].push(index));
    }
    let mut waits: Vec<_> = earlier.iter().map(Vec::len).collect();
    // A gate has no stage, which puts it ahead of every system.
    let stage = |index: usize| systems.get(index).map(|system| system.stage);
    let key = |index: usize| Reverse((stage(index), places[index], index));
    let mut free: BinaryHeap<_> =
        (0..earlier.len()).filter(|&at| waits[at] == 0).map(key).collect();
    let mut sequence = Vec::new();
    while let Some(Reverse((_, _, index))) = free.pop() {
        sequence.push(index);
        for &next in &later[index] {
            waits[next] -= 1;
            free.extend((waits[next] == 0).then(|| key(next)));
        }
    }
    let Some(stuck) = waits.iter().position(|&waits| waits > 0) else { return Ok(sequence) };

    // Each stuck system waits for another, so following those leads into a cycle.
    let back = |&index: &usize| earlier[index].iter().copied().find(|&first| waits[first] > 0);
    let start = std::iter::successors(Some(stuck), back).nth(earlier.len()).unwrap_or(stuck);
    let rest = std::iter::successors(back(&start), back).take_while(|&index| index != start);
    let mut cycle: Vec<_> = rest.chain([start]).filter(|&at| at < systems.len()).collect();
    cycle.reverse();
    let lowest = (0..cycle.len()).min_by_key(|&at| cycle[at]).unwrap_or(0);
    cycle.rotate_left(lowest);
    Err(Error::Cycle { systems: cycle.into_iter().map(|at| systems[at].name.clone()).collect() })
}
