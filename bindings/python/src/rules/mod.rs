//! Runs the rules that Numba has compiled.

mod changes;
mod kept;
mod sink;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use swathe::prelude::{Entity, Random, Schedule, World};
use swathe::query::{Chunk, RawColumn};

use crate::columns::{Rows, Terms, place};
use crate::errors::{Failure, Result, bad};
use crate::layers;
use changes::Changes;
pub use changes::commit;
use kept::{Kept, Search, Spaces};
use sink::{Axes, Entry, Indexes, Sink};

/// The turns that are laid out at a time, which then stay in the nearest cache.
const BATCH: usize = 512;

const AHEAD: usize = 8;

/// A component that a rule can reach.
#[derive(FromPyObject)]
pub struct Subject {
    name: String,
    is_link: bool,
    /// One whole value, if the component is from Python.
    default: Option<Vec<u8>>,
}

/// The package vouches that the code at `entry` is an [`Entry`], compiled for all this and for the arguments that it is
/// given. It writes only valid values, only to the paths in `writes`, and unless it is shuffled only to the entity whose
/// turn it is. Then each population whose fields it both reads and writes is copied.
#[derive(FromPyObject)]
pub struct Definition {
    name: String,
    entry: usize,
    shuffled: bool,
    terms: Terms,
    searches: Vec<Search>,
    subjects: Vec<Subject>,
    /// Each a component and a path.
    writes: Vec<(String, String)>,
    /// Those of them that may be given the id of a child.
    id_fields: Vec<(String, String)>,
    /// Each a component, and the argument that is its place.
    resources: Vec<(String, usize)>,
    /// Each a name, a kind, a number of axes, and the first of the arguments that are its address and its shape.
    layers: Vec<(String, String, usize, usize)>,
}

#[pyclass(frozen)]
#[derive(Clone)]
pub struct Rule(Arc<Definition>);

#[pymethods]
impl Rule {
    #[new]
    fn new(definition: Definition) -> Self {
        Self(Arc::new(definition))
    }
}

impl std::ops::Deref for Rule {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.0
    }
}

impl Definition {
    fn writes(&self, component: &str) -> bool {
        self.writes.iter().any(|written| written.0 == component)
    }
}

/// The entity in whose turn a rule raised an exception, and Numba's record of that.
pub type Raised = (u64, usize);

type Outcome = std::result::Result<Vec<Changes>, Raised>;

thread_local! {
    static SINK: Cell<usize> = const { Cell::new(0) };
}

/// The address of a function that returns the sink of the rule which is running on its thread.
#[pyfunction]
pub fn sink_finder() -> usize {
    extern "C" fn find() -> usize {
        SINK.get()
    }
    (find as *const ()).expose_provenance()
}

struct Job {
    rule: Rule,
    arguments: Vec<u64>,
    axes: Vec<Axes>,
    indexes: Vec<Kept>,
}

/// What a parallel system shares with its caller.
#[derive(Default)]
struct Post {
    job: RwLock<Option<Job>>,
    changes: Mutex<Vec<Changes>>,
    raised: Mutex<Option<Raised>>,
}

/// A rule's name, its terms, and which of its components it writes.
type Identity = (String, Terms, Vec<bool>);

#[derive(Default)]
pub struct Runner {
    /// The systems of a world's rules. They are kept, since a schedule learns how many threads each is worth.
    systems: HashMap<Identity, (Schedule, Arc<Post>)>,
    pub spaces: Spaces,
    /// Those of the last shuffled rule, kept for their memory.
    turns: Vec<u64>,
}

const UNPOISONED: &str = "nothing panics while it is held";

/// Puts the places of a rule's resources and layers among its arguments.
fn supply(world: &mut World, rule: &Rule, arguments: &mut [u64]) -> Result {
    for (name, at) in &rule.resources {
        let holder = Terms(vec![name.clone()], vec!["swathe::Resource".into()], Vec::new());
        let mut found = None;
        Rows(holder, None).visit(world, rule.writes(name).then_some(name), |chunk| {
            found = chunk.columns().flatten().next().map(|column| place(&column, 0));
            Ok(())
        })?;
        let missing = || format!("the world has no resource {name}; use `insert_resource`");
        arguments[*at] = found.ok_or_else(|| Failure(PyKeyError::new_err(missing())))?;
    }
    for (name, kind, axes, at) in &rule.layers {
        arguments[*at..=at + axes].copy_from_slice(&layers::place(world, name, kind, *axes)?);
    }
    Ok(())
}

fn axes(world: &World, search: &Search) -> Result<Axes> {
    let component = world.descriptor(search.members.component())?;
    let axis = |path: &String| component.field(path).map(|field| (field.offset(), field.kind()));
    search.paths.iter().map(|path| axis(path).ok_or_else(|| bad(path))).collect()
}

impl Runner {
    pub fn check(&mut self, world: &mut World, rule: &Rule, epoch: u64) -> Result {
        let indexes = self.spaces.take(world, &rule.searches, &|_| false, epoch)?;
        self.spaces.give_back(indexes);
        Ok(())
    }

    /// Runs a rule, and returns the changes that it asks for. The first argument is its random key.
    pub fn run(
        &mut self,
        world: &mut World,
        rule: &Rule,
        mut arguments: Vec<u64>,
        epoch: u64,
    ) -> Result<Outcome> {
        let axes = rule.searches.iter().map(|search| axes(world, search)).collect::<Result<_>>()?;
        let indexes = self.spaces.take(world, &rule.searches, &|name| rule.writes(name), epoch)?;
        supply(world, rule, &mut arguments)?;
        let mut job = Job { rule: rule.clone(), arguments, axes, indexes };
        let outcome = match rule.shuffled {
            true => job.shuffled(world, &mut self.turns),
            false => {
                let outcome;
                (job, outcome) = self.parallel(world, job);
                outcome
            }
        };
        for (name, path) in &rule.writes {
            self.spaces.forget(name, Some(path));
            if !rule.shuffled {
                job.indexes.iter_mut().for_each(|kept| kept.forget(name, Some(path)));
            }
        }
        if matches!(outcome, Ok(Ok(_))) {
            self.spaces.give_back(job.indexes);
        }
        outcome
    }

    fn parallel(&mut self, world: &mut World, job: Job) -> (Job, Result<Outcome>) {
        let rule = job.rule.clone();
        let written = rule.terms.0.iter().map(|name| rule.writes(name)).collect();
        let (schedule, post) = self
            .systems
            .entry((rule.name.clone(), rule.terms.clone(), written))
            .or_insert_with(|| {
                let post = Arc::<Post>::default();
                let (shared, query) = (post.clone(), rule.terms.query(|name| rule.writes(name)));
                let system = query.system(rule.name.clone(), move |chunk, _, commands| {
                    match shared
                        .job
                        .read()
                        .expect(UNPOISONED)
                        .as_ref()
                        .expect("it was posted")
                        .visit(chunk)
                    {
                        Ok(changes) if changes.is_empty() => {}
                        // Commands are applied in the order of the rows.
                        Ok(changes) => {
                            let shared = shared.clone();
                            commands.queue(move |_| {
                                shared.changes.lock().expect(UNPOISONED).push(changes);
                                Ok(())
                            });
                        }
                        Err(raised) => {
                            _ = shared.raised.lock().expect(UNPOISONED).get_or_insert(raised)
                        }
                    }
                    Ok(())
                });
                (Schedule::new().untimed().add(system), post)
            });
        *post.job.write().expect(UNPOISONED) = Some(job);
        let ran = schedule.run(world);
        let job = post.job.write().expect(UNPOISONED).take().expect("it was posted");
        let changes = std::mem::take(&mut *post.changes.lock().expect(UNPOISONED));
        let raised = post.raised.lock().expect(UNPOISONED).take();
        (job, ran.map(|()| raised.map_or(Ok(changes), Err)).map_err(Failure::from))
    }
}

/// Fisher and Yates's, with the draws made in batches, so that what they lead to can be prefetched.
#[inline(always)]
fn shuffle(turns: &mut [u64], width: usize, mut random: Random) {
    let (mut left, mut others) = (turns.len() / width, [0; 32]);
    while left > 1 {
        let batch = (left.saturating_sub(others.len()).max(1)..left).rev();
        for (last, other) in batch.clone().zip(&mut others) {
            *other = random.below(last as u32 + 1) as usize * width;
            sink::prefetch(&turns[*other]);
        }
        for (last, other) in batch.zip(others) {
            (0..width).for_each(|word| turns.swap(last * width + word, other + word));
            left = last;
        }
    }
}

fn lay_out(entities: &[Entity], columns: &[RawColumn], first: usize, turns: &mut Vec<u64>) {
    let (start, width) = (turns.len(), 1 + columns.len());
    turns.resize(start + entities.len() * width, 0);
    let turns = &mut turns[start..];
    turns
        .chunks_exact_mut(width)
        .zip(entities)
        .for_each(|(turn, entity)| turn[0] = entity.to_bits());
    for (number, column) in columns.iter().enumerate() {
        let (base, step) = (place(column, first), place(column, 1) - place(column, 0));
        turns
            .chunks_exact_mut(width)
            .zip(0..)
            .for_each(|(turn, row)| turn[1 + number] = base + row * step);
    }
}

/// # Safety
/// The sink and the turns were made for the rule, and their places stay valid for the call.
unsafe fn play(
    rule: &Rule,
    sink: &mut Sink,
    turns: &[u64],
    count: usize,
) -> std::result::Result<(), Raised> {
    let at = std::ptr::from_mut(sink);
    SINK.set(at.expose_provenance());
    // SAFETY: the promise of a `Definition`, and the caller's.
    let record = unsafe {
        let entry =
            std::mem::transmute::<*const (), Entry>(std::ptr::with_exposed_provenance(rule.entry));
        entry(at, turns.as_ptr(), count)
    };
    if record == 0 { Ok(()) } else { Err((sink.current, record)) }
}

impl Job {
    fn visit(&self, chunk: &Chunk) -> std::result::Result<Changes, Raised> {
        let (columns, mut turns) = (chunk.columns().flatten().collect::<Vec<_>>(), Vec::new());
        let mut sink =
            Sink::new(&self.rule, &self.arguments, &self.axes, Indexes::Fixed(&self.indexes));
        for (batch, entities) in chunk.entities().chunks(BATCH).enumerate() {
            turns.clear();
            lay_out(entities, &columns, batch * BATCH, &mut turns);
            // SAFETY: these rows are this thread's. What the rule reads through the indexes is a copy, or is not written.
            unsafe { play(&self.rule, &mut sink, &turns, entities.len()) }?;
        }
        Ok(sink.changes)
    }

    fn shuffled(&mut self, world: &mut World, turns: &mut Vec<u64>) -> Result<Outcome> {
        let rule = &self.rule;
        let (mut slots, width) = (0, 1 + rule.terms.0.len());
        turns.clear();
        world.for_each_chunk(&rule.terms.query(|name| rule.writes(name)), |chunk| {
            let indexes = chunk.entities().iter().map(|entity| entity.index() as usize + 1);
            slots = indexes.fold(slots, usize::max);
            lay_out(chunk.entities(), &chunk.columns().flatten().collect::<Vec<_>>(), 0, turns);
            Ok(())
        })?;
        let (count, random) = (turns.len() / width, Random::new(self.arguments[0]));
        match width {
            2 => shuffle(turns, 2, random),
            _ => shuffle(turns, width, random),
        }
        // The compiled loop looks this far ahead, to prefetch.
        turns.resize((count + AHEAD) * width, 0);
        let dead = vec![Cell::new(0); slots];
        let mut sink =
            Sink::new(rule, &self.arguments, &self.axes, Indexes::Live(&mut self.indexes, &dead));
        sink.turns = turns;
        // SAFETY: we have the whole world, and no column or layer has moved since the places were taken or compared.
        Ok(unsafe { play(rule, &mut sink, turns, count) }.map(|()| vec![sink.changes]))
    }
}
