//! Runs the rules that Numba has compiled.

mod sink;

use std::cell::Cell;
use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, RwLock};

use pyo3::FromPyObject;
use swathe::component::{BLOCK_ROWS, FieldKind, StorageKind};
use swathe::prelude::*;
use swathe::query::{Chunk, RawColumn};

use crate::columns::{self, Terms, place};
use crate::common;
use crate::errors::{Result, bad};
use crate::index::{Index, Member, Positions};
use crate::space::Shape;
pub use sink::Changes;
use sink::{Entry, Indexes, Sink, Subject};

/// The turns that are laid out at a time, which then stay in the nearest cache.
const BATCH: usize = 512;

/// An index of the one component that the terms give, by the scalars at some paths.
#[derive(FromPyObject)]
pub struct Search(Terms, Vec<String>, Shape);

/// The package vouches that the code at `entry` is an [`Entry`], compiled for these terms, searches, subjects and
/// arguments, and that it writes only valid values, and unless it is shuffled only to the entity whose turn it is.
#[derive(FromPyObject)]
pub struct Rule {
    name: String,
    entry: usize,
    shuffled: bool,
    terms: Terms,
    searches: Vec<Search>,
    subjects: Vec<String>,
}

/// The entity in whose turn a rule raised an exception, and Numba's record of that.
pub type Raised = (u64, usize);

struct Job {
    entry: Entry,
    arguments: Vec<u64>,
    subjects: Vec<Subject>,
    indexes: Vec<Index>,
}

/// What a parallel system shares with its caller.
#[derive(Default)]
struct Post {
    job: RwLock<Option<Job>>,
    changes: Mutex<Vec<Changes>>,
    raised: Mutex<Option<Raised>>,
}

/// The systems of a world's rules. They are kept, since a schedule learns how many threads each is worth.
#[derive(Default)]
pub struct Runner(HashMap<(String, Terms), (Schedule, Arc<Post>)>);

const UNPOISONED: &str = "nothing panics while it is held";

impl Runner {
    /// Runs a rule, and returns the births and deaths that it asks for. The first argument is its random key.
    pub fn run(
        &mut self,
        world: &mut World,
        rule: &Rule,
        arguments: Vec<u64>,
    ) -> Result<std::result::Result<Vec<Changes>, Raised>> {
        let mut copies = Vec::new();
        let build = |search: &Search| {
            let written = !rule.shuffled && rule.terms.0.contains(&search.0.0[0]);
            build(world, search, written.then_some(&mut copies))
        };
        let indexes = rule.searches.iter().map(build).collect::<Result<_>>()?;
        let subject = |name: &String| {
            let indexes = (0..rule.searches.len())
                .filter(|&number| rule.searches[number].0.0[0] == *name)
                .collect();
            Ok(Subject { size: world.descriptor(name)?.layout().size(), indexes })
        };
        let subjects = rule.subjects.iter().map(subject).collect::<Result<_>>()?;
        // SAFETY: the promise of a `Rule`.
        let entry = unsafe {
            std::mem::transmute::<*const (), Entry>(std::ptr::with_exposed_provenance(rule.entry))
        };
        let job = Job { entry, arguments, subjects, indexes };
        if rule.shuffled {
            job.shuffled(world, &rule.terms)
        } else {
            self.parallel(world, rule, job)
        }
    }

    fn parallel(
        &mut self,
        world: &mut World,
        rule: &Rule,
        job: Job,
    ) -> Result<std::result::Result<Vec<Changes>, Raised>> {
        let query = rule.terms.query(world)?;
        let (schedule, post) =
            self.0.entry((rule.name.clone(), rule.terms.clone())).or_insert_with(|| {
                let post = Arc::<Post>::default();
                let shared = post.clone();
                let system = query.system(rule.name.clone(), move |chunk, _, commands| {
                    match shared
                        .job
                        .read()
                        .expect(UNPOISONED)
                        .as_ref()
                        .expect("it was posted")
                        .visit(chunk)
                    {
                        Ok(changes) if changes.births.is_empty() && changes.deaths.is_empty() => {}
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
        *post.job.write().expect(UNPOISONED) = None;
        let changes = std::mem::take(&mut *post.changes.lock().expect(UNPOISONED));
        let raised = post.raised.lock().expect(UNPOISONED).take();
        ran?;
        Ok(raised.map_or(Ok(changes), Err))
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
/// The entry is that of a [`Rule`], the sink and the turns were made for that, and their places stay valid for the call.
unsafe fn play(
    entry: Entry,
    sink: &mut Sink,
    turns: &[u64],
    count: usize,
) -> std::result::Result<(), Raised> {
    // SAFETY: the caller's promise is the same.
    match unsafe { entry(sink, turns.as_ptr(), count) } {
        0 => Ok(()),
        record => Err((sink.current, record)),
    }
}

impl Job {
    fn visit(&self, chunk: &Chunk) -> std::result::Result<Changes, Raised> {
        let (columns, mut turns) = (chunk.columns().flatten().collect::<Vec<_>>(), Vec::new());
        let mut sink = Sink::new(&self.arguments, &self.subjects, Indexes::Fixed(&self.indexes));
        for (batch, entities) in chunk.entities().chunks(BATCH).enumerate() {
            turns.clear();
            lay_out(entities, &columns, batch * BATCH, &mut turns);
            // SAFETY: these rows are this thread's. What the indexes point to is a copy, or is not written by the rule.
            unsafe { play(self.entry, &mut sink, &turns, entities.len()) }?;
        }
        Ok(sink.changes)
    }

    fn shuffled(
        mut self,
        world: &mut World,
        terms: &Terms,
    ) -> Result<std::result::Result<Vec<Changes>, Raised>> {
        let (mut turns, mut slots, width) = (Vec::new(), 0, 1 + terms.0.len());
        world.for_each_chunk(&terms.query(world)?, |chunk| {
            slots = chunk
                .entities()
                .iter()
                .fold(slots, |slots: usize, entity| slots.max(entity.index() as usize + 1));
            lay_out(
                chunk.entities(),
                &chunk.columns().flatten().collect::<Vec<_>>(),
                0,
                &mut turns,
            );
            Ok(())
        })?;
        let (count, mut random) = (turns.len() / width, Random::new(self.arguments[0]));
        for last in (1..count).rev() {
            let other = random.below(last as u32 + 1) as usize;
            (0..width).for_each(|word| turns.swap(last * width + word, other * width + word));
        }
        let dead = vec![Cell::new(0); slots];
        let mut sink =
            Sink::new(&self.arguments, &self.subjects, Indexes::Live(&mut self.indexes, &dead));
        // SAFETY: we have the whole world, and no column has moved since the places were taken. For those among the
        // arguments, `run_rule` has checked that.
        Ok(unsafe { play(self.entry, &mut sink, &turns, count) }.map(|()| vec![sink.changes]))
    }
}

/// With a list for copies, the index points into those.
fn build(
    world: &mut World,
    Search(terms, paths, shape): &Search,
    mut copies: Option<&mut Vec<Vec<MaybeUninit<u64>>>>,
) -> Result<Index> {
    let (mut members, mut positions, name) = (Vec::new(), Positions::default(), &terms.0[0]);
    world.for_each_chunk(&terms.query(world)?, |chunk| {
        let (mut column, count) =
            (chunk.columns().flatten().next().expect("it is required"), chunk.entities().len());
        if let Some(copies) = &mut copies {
            let rows =
                if column.descriptor.storage() == StorageKind::Split { BLOCK_ROWS } else { count };
            let size = rows * column.descriptor.layout().size();
            let mut copy = vec![MaybeUninit::<u64>::uninit(); size.div_ceil(8)];
            // SAFETY: the column has these bytes, since a split one is made of whole blocks, and so has the copy.
            // Only scalars are ever read from it.
            unsafe { column.data.copy_to_nonoverlapping(copy.as_mut_ptr().cast(), size) };
            column.data = copy.as_mut_ptr().cast();
            copies.push(copy);
        }
        let (base, step) = (place(&column, 0), place(&column, 1) - place(&column, 0));
        let member = |(row, entity): (usize, &Entity)| Member {
            place: base + row as u64 * step,
            key: entity.to_bits(),
        };
        members.extend(chunk.entities().iter().enumerate().map(member));
        let (Positions { cells, points }, first) = (&mut positions, members.len() - count);
        for (axis, path) in paths.iter().enumerate() {
            let kind = column.descriptor.field(path).map(|field| field.kind());
            if kind == Some(FieldKind::I32) {
                cells.resize(members.len(), [0; 2]);
                let field = chunk.field::<i32>(name, path)?;
                cells[first..].iter_mut().zip(field.iter()).for_each(|(to, at)| to[axis] = at);
                continue;
            }
            points.resize(members.len(), [0.0; 3]);
            let points = points[first..].iter_mut().map(|point| &mut point[axis]);
            if kind == Some(FieldKind::F32) {
                let field = chunk.field::<f32>(name, path)?;
                points.zip(field.iter()).for_each(|(to, at)| *to = at.into());
            } else {
                points.zip(chunk.field::<f64>(name, path)?.iter()).for_each(|(to, at)| *to = at);
            }
        }
        Ok(())
    })?;
    Index::new(shape, &members, &positions).map_err(|number| {
        let field = paths[0].trim_end_matches(".x");
        let at = match positions.cells.get(number) {
            Some(cell) => format!("{cell:?}"),
            None => format!("{:?}", &positions.points[number][..paths.len()]),
        };
        bad(format!(
            "{name}.{field} of the entity with the id {} is {at}, which is not in its space",
            members[number].key
        ))
    })
}

/// Makes all the births, and then the deaths, so that how the rows were shared out plays no part.
pub fn commit(world: &mut World, rule: &Rule, changes: &[Changes]) -> Result {
    let births: Vec<_> =
        changes.iter().flat_map(|changes| &changes.births).filter(|birth| !birth.died).collect();
    let children = births
        .iter()
        .map(|birth| world.clone_entity(birth.parent))
        .collect::<swathe::Result<Vec<_>>>()?;
    for (subject, name) in rule.subjects.iter().enumerate() {
        let own = || births.iter().zip(&children).filter(|(birth, _)| birth.subject == subject);
        let ids: Vec<_> = own().map(|(_, &child)| child).collect();
        for field in world.descriptor(name)?.fields().to_vec().iter().filter(|_| !ids.is_empty()) {
            let mut array = Vec::new();
            for (birth, _) in own() {
                let first = birth.value.as_ptr().cast::<u8>().wrapping_add(field.offset());
                // SAFETY: the value is a whole one of this component, whose fields are all scalars, and initialised.
                array.extend_from_slice(unsafe { std::slice::from_raw_parts(first, field.size()) });
            }
            columns::write(world, &ids, name, field.path(), &array)?;
        }
    }
    Ok(changes.iter().try_for_each(|changes| common::despawn(world, &changes.deaths))?)
}
