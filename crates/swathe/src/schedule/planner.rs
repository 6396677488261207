//! Decides, once, which systems fuse, which run side by side, and where commands are applied.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::Schedule;
use super::batch::{Batch, Wave};
use super::cost_estimate::WORTH_SHARING;
use super::explain::{Apart, Placement};
use super::instance::SystemInstance;
use super::job::Job;
use super::order::{Order, order};
use crate::raw::access::{AccessSet, Conflict};
use crate::raw::storage::Store;
use crate::{Result, World};

/// Every kernel of a group looks at every tile, even those of tables that it does not match.
pub const MAX_GROUP: usize = 32;

/// The unit that the next kernel may still join.
struct Open {
    unit: Job,
    /// What its kernels touch while the rows run, and after that. Tags are places in the unit.
    swept: AccessSet,
    merged: AccessSet,
    /// The lowest wave that the constraints of its members allow.
    wave: usize,
}

struct Planner<'a> {
    store: &'a Store,
    segments: Vec<Batch>,
    /// The uses of the last segment, tagged with their waves.
    ledger: AccessSet,
    open: Option<Open>,
    placements: Vec<Placement>,
    /// For each placement, its segment and its wave within that, once its unit is closed.
    positions: Vec<(usize, usize)>,
    earlier_waves: usize,
    groups: usize,
}

pub fn plan(schedule: &Schedule, world: &mut World) -> Result<(Vec<Batch>, Vec<Placement>)> {
    let Schedule { systems, stages, fuse, .. } = schedule;
    let Order { sequence, mut earlier } = order(systems, stages)?;
    let holder = schedule.holder();
    // In the order of the list, so that adding a system leaves the others their own state.
    let members =
        systems.iter().map(|system| SystemInstance::new(system, &holder, world).map(Some));
    let mut members = members.collect::<Result<Vec<_>>>()?;
    if let Some(observer) = members.iter().flatten().find(|member| member.cues().next().is_some()) {
        return Err(crate::Error::IsObserver { system: observer.system.name.clone() });
    }
    check_totals(members.iter().flatten())?;
    let defers: Vec<_> = members.iter().flatten().map(SystemInstance::defers).collect();
    let mut places = vec![0; systems.len()];

    let (segments, ledger, placements, positions) = Default::default();
    let mut planner = Planner {
        store: &world.store,
        segments,
        ledger,
        open: None,
        placements,
        positions,
        earlier_waves: 0,
        groups: 0,
    };
    let mut segment_start = 0;
    for index in sequence {
        if index >= systems.len() {
            // Of all that precede a gate, only three can hold back what follows it. The last stands for
            // those of the open unit, which have no position yet.
            let all = earlier[index].iter().copied();
            let telling = [
                all.clone().max_by_key(|&other| places[other]),
                all.clone().filter(|&other| defers[other]).max_by_key(|&other| places[other]),
                all.max_by_key(|&other| planner.positions.get(places[other])),
            ];
            earlier[index] = telling.into_iter().flatten().collect();
            continue;
        }
        let mut member = members[index].take().expect("each system comes once");
        let place = planner.placements.len();
        (member.place, places[index]) = (place, place);
        let awaited = earlier[index].iter().flat_map(|other| match *other < systems.len() {
            true => std::slice::from_ref(other),
            false => &earlier[*other],
        });
        let awaits_commands =
            awaited.clone().any(|&other| defers[other] && places[other] >= segment_start);

        let stage = member.system.stage;
        let previous = planner.open.as_ref().map(|open| &open.unit.members[0]);
        let new_stage = previous.is_none_or(|previous| previous.system.stage != stage);
        let whole_world = member.takes_world() || previous.is_some_and(SystemInstance::takes_world);
        let apart = match previous {
            _ if !member.is_kernel() => Some(Apart::NotKernel),
            _ if !fuse => Some(Apart::FusionOff),
            Some(previous) if !new_stage && !previous.is_kernel() => Some(Apart::FollowsFunction),
            _ if new_stage => Some(Apart::StartsStage),
            _ if awaits_commands => Some(Apart::AwaitsCommands),
            _ => planner.fuse(&member),
        };
        if apart.is_some() {
            planner.close();
        }
        if new_stage || whole_world || awaits_commands {
            planner.start_segment(stage);
            segment_start = place;
        }
        // Those in the open unit have no position yet, and need none.
        let waves = awaited.filter_map(|&other| planner.positions.get(places[other]));
        let waves = waves.filter(|position| position.0 == planner.segments.len());
        let wave = waves.map(|position| position.1 + 1).max().unwrap_or(0);
        let (system, stage) = (member.system.name.clone(), stages[stage].clone());
        planner.placements.push(Placement { system, stage, wave: 0, group: None, apart });
        planner.add(member, wave);
    }
    planner.close();
    Ok((planner.segments, planner.placements))
}

/// A kernel that is listed twice works its own total out anew. Any other would replace a sum that it has no part in.
fn check_totals<'a>(members: impl Iterator<Item = &'a SystemInstance>) -> Result {
    let mut makers = FxHashMap::default();
    for SystemInstance { system, body, .. } in members {
        for (place, (ty, total)) in body.needs.totals.iter().enumerate() {
            let (id, first_place, first) =
                *makers.entry(ty).or_insert((system.id, place, &system.name));
            if (id, first_place) != (system.id, place) {
                let systems = Box::new([first.clone(), system.name.clone()]);
                return Err(crate::Error::SharedTotal { total: total.clone(), systems });
            }
        }
    }
    Ok(())
}

impl Planner<'_> {
    fn start_segment(&mut self, stage: usize) {
        self.earlier_waves += self.segments.last().map_or(0, |segment| segment.teams.len());
        self.segments.push(Batch { stage, ..Batch::default() });
        self.ledger = AccessSet::default();
    }

    /// Adds a kernel to the fusion of the open unit, or says why not.
    ///
    /// In a group, all conditions run first and all merges last. So a kernel's conditions pass the
    /// rows and merges of those before it, and its rows pass their merges.
    fn fuse(&mut self, member: &SystemInstance) -> Option<Apart> {
        let (store, Open { unit, swept, merged, .. }) = (self.store, self.open.as_mut()?);
        if unit.members.len() == MAX_GROUP {
            return Some(Apart::GroupFull);
        }
        let claims = &member.body.claims;
        let names =
            |Conflict { tag, subject, .. }| (unit.members[tag].system.name.clone(), subject);
        let passes = |ledger: &AccessSet| {
            member.condition_claims().find_map(|claims| ledger.dependency(store, claims.uses()))
        };
        if let Some((other, subject)) = passes(swept).or_else(|| passes(merged)).map(names) {
            return Some(Apart::Condition { other, subject });
        }
        if let Some((other, subject)) = merged.dependency(store, claims.uses()).map(names) {
            return Some(Apart::AwaitsOutput { other, subject });
        }
        let (other, subject) = names(unit.fusion.as_mut()?.push(store, claims).err()?);
        Some(Apart::LookUp { other, subject })
    }

    /// Joins the open unit if there is one, which `fuse` has then agreed to.
    fn add(&mut self, member: SystemInstance, wave: usize) {
        let open = match self.open.take() {
            Some(mut open) => {
                open.unit.members.push(member);
                open
            }
            None => {
                let claims = member.body.claims.clone();
                let mut unit = Job::new(member);
                let pushed =
                    unit.fusion.as_mut().map(|fusion| fusion.push(self.store, &claims).is_ok());
                assert_ne!(pushed, Some(false), "a kernel alone has nothing to clash with");
                Open { unit, swept: AccessSet::default(), merged: AccessSet::default(), wave }
            }
        };
        let open = self.open.insert(open);
        let tag = open.unit.members.len() - 1;
        let member = &open.unit.members[tag];
        open.swept.add(member.body.claims.uses(), tag);
        member.merge_claims().for_each(|claims| open.merged.add(claims.uses(), tag));
        open.wave = open.wave.max(wave);
    }

    /// Puts the open unit in the first wave that follows all that it has to follow.
    fn close(&mut self) {
        let number = self.segments.len();
        let (Some(Open { mut unit, wave, .. }), Some(segment)) =
            (self.open.take(), self.segments.last_mut())
        else {
            return;
        };
        let job: Vec<_> = unit.members.iter().flat_map(SystemInstance::claims).cloned().collect();
        let clashes =
            job.iter().filter_map(|claims| self.ledger.dependency(self.store, claims.uses()));
        let mut wave = clashes.map(|clash| clash.tag + 1).fold(wave, usize::max);
        if unit.is_pinned() {
            // They may share state that no claim shows, so they keep their order.
            wave = wave.max(segment.last_pinned);
            segment.last_pinned = wave;
        }
        job.iter().for_each(|claims| self.ledger.add(claims.uses(), wave));

        segment.teams.resize_with(segment.teams.len().max(wave + 1), Wave::default);
        segment.teams[wave].wave.push(self.store, job);
        // Until it is measured, a unit counts as worth a thread.
        segment.teams[wave].units.push((segment.units.len(), WORTH_SHARING));
        segment
            .deferring
            .extend(unit.members.iter().any(SystemInstance::defers).then_some(segment.units.len()));

        let fused = unit.members.len() > 1;
        self.groups += usize::from(fused);
        for placement in &mut self.placements[self.positions.len()..] {
            (placement.wave, placement.group) =
                (self.earlier_waves + wave + 1, fused.then_some(self.groups));
            self.positions.push((number, wave));
        }
        (unit.components, unit.row_bytes) =
            unit.fusion.as_ref().map(|fusion| fusion.components(self.store)).unwrap_or_default();
        segment.units.push(Mutex::new(unit));
    }
}
