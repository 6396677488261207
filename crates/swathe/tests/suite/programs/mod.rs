//! Generated programs give the result of the serial, unfused run, whatever else is done on the way.
//!
//! Several worlds share some schedules, and go through snapshots, restores, loads and changes of executor. Each keeps the
//! list of the steps that lead to its state. That list is then played in a new world, with none of those.

mod parts;

use std::time::{Duration, Instant};

use parts::Parts;
use swathe::Error;
use swathe::prelude::*;
use swathe::rollback::Snapshot;

use crate::common::executors;

#[derive(Clone, Copy, Debug)]
enum Step {
    Run(usize),
    Prepare(usize),
    /// With `World::run`.
    Once(usize),
    Meddle(u64),
}

/// Each step, with the errors that it gave.
type History = Vec<(Step, String)>;

struct Program<'a> {
    parts: &'a Parts,
    random: Random,
    schedules: usize,
    /// Whether a function has the same name in each schedule. Some operations are then refused.
    shares_names: bool,
}

fn pick<'a, T>(all: &'a [T], random: &mut Random) -> &'a T {
    &all[random.below(all.len() as u32) as usize]
}

impl Program<'_> {
    fn schedule(&self, number: usize, fuse: bool) -> Schedule {
        let (Parts { matrix, others, conditions, .. }, mut random) =
            (self.parts, self.random.key(number as u64));
        let mut schedule =
            if random.chance(0.4) { Schedule::new().untimed() } else { Schedule::new() };
        let favourite = random.below(matrix.len() as u32 / 10) as usize;
        for index in 0..1 + random.below(10) {
            let mut system = match random.below(5) {
                0 => pick(matrix, &mut random),
                1 | 2 => pick(&matrix[favourite * 10..][..10], &mut random),
                _ => pick(others, &mut random),
            }
            .clone();
            if !self.shares_names {
                system = system.named(format!("system {number}/{index}"));
            }
            system = match random.below(8) {
                0 => pick(conditions, &mut random)(system),
                1 => pick(&conditions[favourite * 2..][..2], &mut random)(system),
                2 if index > 0 => system.after(&*random.below(index).to_string()),
                _ => system,
            };
            if random.chance(0.1) {
                schedule = schedule.stage(index.to_string());
            }
            schedule.push(system.label(index.to_string()));
        }
        schedule.fusion(fuse)
    }

    fn all_schedules(&self, fuse: bool) -> Vec<Schedule> {
        (0..self.schedules).map(|number| self.schedule(number, fuse)).collect()
    }

    fn blank_world(&self, order: &mut Random) -> World {
        let (mut world, mut random) = (parts::blank_world(order), self.random.key(100));
        for observer in self.parts.observers.iter().filter(|_| random.chance(0.5)) {
            world.observe(observer.clone()).unwrap();
        }
        world
    }

    fn first_world(&self, order: &mut Random) -> World {
        let mut world = self.blank_world(order);
        parts::populate(&mut world, self.random.key(101));
        world.take_failed_commands();
        world
    }

    /// `None` if it was refused, since it could not be told whose some state is.
    fn take(&self, step: Step, world: &mut World, schedules: &mut [Schedule]) -> Option<String> {
        let result = match step {
            Step::Run(number) => schedules[number].run(world),
            Step::Prepare(number) => schedules[number].prepare(world),
            Step::Once(number) => {
                world.run(self.parts.others[number].clone().named(format!("once {number}")))
            }
            Step::Meddle(seed) => parts::meddle(world, Random::new(seed)),
        };
        let failures = world.take_failed_commands();
        match result {
            Err(Error::NameCollision { .. }) if self.shares_names => None,
            // After a load, the program does as the error says.
            Err(Error::Unclaimed { afresh: Some(_), .. }) => {
                for schedule in &mut *schedules {
                    schedule.explain(world).ok()?;
                }
                match step {
                    Step::Once(_) => None,
                    _ => self.take(step, world, schedules),
                }
            }
            Ok(()) | Err(Error::Unclaimed { .. }) => Some(format!("{failures:?}")),
            Err(error) => Some(format!("{error} {failures:?}")),
        }
    }

    fn check(&self, world: &World, history: &History, seed: u64) {
        let (mut plain, mut schedules) =
            (self.first_world(&mut Random::new(0)), self.all_schedules(false));
        plain.set_executor(Executor::serial().with_simd(Simd::Baseline).unwrap());
        for (step, outcome) in history {
            assert_eq!(
                self.take(*step, &mut plain, &mut schedules).as_ref(),
                Some(outcome),
                "seed {seed}"
            );
        }
        assert!(plain.hash() == world.hash(), "seed {seed}: {:?}", plain.diff(world, 3));
    }
}

#[derive(Debug, Default)]
struct Tally {
    programs: u64,
    checks: u64,
    restores: u64,
    loads: u64,
    refusals: u64,
}

fn play(parts: &Parts, seed: u64, tally: &mut Tally) {
    let mut random = Random::new(seed);
    let (schedules, shares_names) = (1 + random.below(3) as usize, random.chance(0.3));
    let program = Program { parts, random: Random::new(seed).key(1), schedules, shares_names };
    let mut schedules = program.all_schedules(true);
    let mut worlds: Vec<_> = (0..1 + random.below(3))
        .map(|_| (program.first_world(&mut random), History::new()))
        .collect();
    let mut snapshots = Vec::<(Snapshot, History)>::new();
    let mut saves = Vec::<(Vec<u8>, History)>::new();
    // A world has to have met every schedule before it can say which has which state.
    let mut order = Random::new(seed).key(2);
    let mut introduce = |world: &mut World, schedules: &mut [Schedule]| {
        let first = order.below(schedules.len() as u32) as usize;
        for number in (first..schedules.len()).chain(0..first).filter(|_| shares_names) {
            _ = schedules[number].explain(world);
        }
    };
    worlds.iter_mut().for_each(|(world, _)| introduce(world, &mut schedules));
    tally.programs += 1;
    for _ in 0..60 {
        let (which, number) =
            (random.below(worlds.len() as u32), random.below(program.schedules as u32) as usize);
        let (world, history) = &mut worlds[which as usize];
        let (mut step, mut outcome) = (None, Ok(()));
        match random.below(40) {
            0..12 => step = Some(Step::Run(0)),
            12..17 => step = Some(Step::Run(number)),
            17..23 => step = Some(Step::Meddle(random.u32().into())),
            23 if random.chance(0.5) => step = Some(Step::Prepare(number)),
            23 => step = Some(Step::Once(random.below(7) as usize)),
            24..27 => {
                let mut snapshot =
                    if snapshots.len() > 2 { snapshots.remove(0).0 } else { Snapshot::default() };
                world.snapshot_into(&mut snapshot).unwrap();
                snapshots.push((snapshot, history.clone()));
            }
            27 | 28 => outcome = world.save().map(|bytes| saves.push((bytes, history.clone()))),
            kind @ 29..35 if !snapshots.is_empty() || !saves.is_empty() => {
                program.check(world, history, seed);
                tally.checks += 1;
                let mut fresh = random.chance(0.3).then(|| program.blank_world(&mut random));
                let target = fresh.as_mut().unwrap_or(world);
                let past = if saves.is_empty() || (kind < 33 && !snapshots.is_empty()) {
                    let (snapshot, past) = pick(&snapshots, &mut random);
                    tally.restores += 1;
                    target.restore(snapshot).map(|()| past)
                } else {
                    let (bytes, past) = pick(&saves, &mut random);
                    tally.loads += 1;
                    let loaded = target.load(bytes);
                    assert!(
                        loaded.is_err() || target.save().ok().is_none_or(|again| again == *bytes),
                        "seed {seed}"
                    );
                    loaded.map(|()| past)
                };
                outcome = past.map(|past| {
                    history.clone_from(past);
                    fresh.into_iter().for_each(|fresh| *world = fresh);
                    introduce(world, &mut schedules);
                });
            }
            35 => schedules[number] = program.schedule(number, random.chance(0.7)),
            36 => outcome = schedules[number].explain(world).map(drop),
            37 => world.shrink(),
            _ => world.set_executor(pick(executors(), &mut random).clone()),
        }
        match outcome {
            Err(Error::NameCollision { .. }) if shares_names => tally.refusals += 1,
            other => other.unwrap_or_else(|error| panic!("seed {seed}: {error}")),
        }
        if let Some(step) = step {
            match program.take(step, world, &mut schedules) {
                Some(outcome) => history.push((step, outcome)),
                None => tally.refusals += 1,
            }
        }
    }
    for (world, history) in &worlds {
        program.check(world, history, seed);
        tally.checks += 1;
    }
}

/// `scripts/oracle` runs it for longer, from other seeds.
#[test]
fn a_generated_program_gives_the_result_of_its_plain_run() {
    let setting = |name| std::env::var(name).map_or(0, |text: String| text.parse::<u64>().unwrap());
    let (first, time) =
        (setting("SWATHE_ORACLE_SEED"), Duration::from_secs(setting("SWATHE_ORACLE_SECONDS")));
    let (parts, start, mut tally) = (Parts::new(), Instant::now(), Tally::default());
    for seed in (first..).take_while(|&seed| seed < first + 400 || start.elapsed() < time) {
        play(&parts, seed, &mut tally);
    }
    println!("{tally:?}");
    assert!(
        tally.restores > 1000 && tally.loads > 500 && tally.refusals < tally.checks / 2,
        "{tally:?}"
    );
}
