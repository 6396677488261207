//! Carries transforms down the hierarchy, by a [`Plan`] that is made anew when a child's row or link has changed.

use std::ops::Range;

use swathe::component::{BLOCK_ROWS, SplitSlice};
use swathe::math::glam::Vec3A;
use swathe::prelude::*;

use super::fields::Matrices;
use super::plan::{Plan, Step};
use super::{GlobalTransform, Position, Transform};

#[derive(Default)]
pub struct Forest {
    plan: Plan,
    slots: Vec<Affine>,
    /// For each root, and then each pass.
    dirty: Vec<bool>,

    /// How many entities had a transform and no parent, and how many had only a position.
    counts: [usize; 2],
}

type Unparented = (With<Transform>, Without<ChildOf>);
type MovedRoot = (MaybeChanged<GlobalTransform>, Unparented);
type Bare = Without<Transform>;
type MovedBare = (MaybeChanged<Position>, Bare);
type Child = (Entity, &'static ChildOf, Option<&'static Transform>);
/// A child that has only a `Position` is in the world, and so is a root to its own children.
type Relative = Or<(With<Transform>, Without<Position>)>;
type Placed<'w> = Query<'w, Option<&'static mut GlobalTransform>, (With<ChildOf>, Relative)>;

pub fn propagate(
    (children, relinked): (Query<Child, Relative>, Query<(), MaybeChanged<ChildOf>>),
    moved: Query<(), MaybeChanged<Transform>>,
    (roots, moved_roots): (Query<&GlobalTransform, Unparented>, Query<(), MovedRoot>),
    (bare, moved_bare): (Query<&Position, Bare>, Query<(), MovedBare>),
    mut placed: Placed,
    mut forest: Scratch<Forest>,
    executor: &Executor,
) {
    let (forest, blocks) = (&mut *forest, children.slices().collect::<Vec<_>>());
    let stands = relinked.is_empty()
        && blocks.iter().map(|block| (block.0[0], block.0.len())).eq(forest
            .plan
            .blocks
            .iter()
            .copied());
    if !stands {
        forest.plan.make(&blocks.iter().map(|block| (block.0, block.1)).collect::<Vec<_>>());
        forest.slots.resize(forest.plan.slots, Affine::IDENTITY);
    }
    let Forest { plan, slots, dirty, .. } = forest;
    dirty.clear();
    dirty.resize(plan.roots.len(), !stands);
    let counts = [roots.len(), bare.len()];
    let recounted = std::mem::replace(&mut forest.counts, counts) != counts;
    if !stands || recounted || !moved_roots.is_empty() || !moved_bare.is_empty() {
        for ((&root, slot), dirty) in
            plan.roots.iter().zip(slots.iter_mut().skip(BLOCK_ROWS)).zip(&mut *dirty)
        {
            let now = match roots.get(root) {
                Ok(global) => global.0,
                Err(_) => bare
                    .get(root)
                    .map_or(Affine::IDENTITY, |at| Transform::from_translation(at.0).affine()),
            };
            *dirty |= columns(&std::mem::replace(slot, now)).map(bits) != columns(&now).map(bits);
        }
    }
    for pass in &plan.passes {
        dirty.push(
            !stands
                || moved.contains(blocks[pass.block].0[0])
                || placed.maybe_changed::<GlobalTransform>(blocks[pass.block].0[0])
                || plan.inputs[pass.inputs.clone()].iter().any(|&input| dirty[input as usize]),
        );
    }

    let passes = plan.passes.iter().zip(&dirty[plan.roots.len()..]).filter(|pass| *pass.1);
    let passes = passes.map(|(pass, _)| (pass.block, &plan.steps[pass.steps.clone()], pass.leaves));
    // Taking the slices counts as writing every block, which a few moves should not.
    if passes.clone().map(|pass| pass.1.len()).sum::<usize>() * 4 < plan.steps.len().max(1) {
        for (block, steps, _) in passes {
            for step in steps {
                let global = take(step, &blocks[block].2, slots);
                if let Ok(Some(mut placed)) = placed.get_mut(blocks[block].0[usize::from(step.row)])
                {
                    *placed = global;
                }
            }
        }
        return;
    }
    let mut globals: Vec<_> = placed.slices_mut().collect();
    executor.simd().run(
        #[inline(always)]
        || {
            let (mut matrices, mut line) = (Matrices::ZERO, [[[0.0; 4]; BLOCK_ROWS]; 4]);
            for (block, steps, leaves) in passes {
                let next = blocks.get(block + 1).and_then(|next| next.2.as_ref());
                match (&blocks[block].2, &mut globals[block]) {
                    (Some(locals), Some(globals)) if steps.len() == locals.len() => {
                        matrices.load_local(locals);
                        let ahead = |share: Range<usize>| {
                            globals.prefetch(share.clone());
                            next.into_iter().for_each(|next| next.prefetch(share.clone()));
                        };
                        match leaves {
                            true => siblings(steps, slots, &mut matrices, ahead),
                            false => descendants(steps, slots, &mut matrices, &mut line, ahead),
                        }
                        matrices.store(globals);
                    }
                    (locals, globals) => {
                        for step in steps {
                            let global = take(step, locals, slots);
                            globals
                                .iter_mut()
                                .for_each(|globals| globals.set(step.row.into(), global));
                        }
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn columns(matrix: &Affine) -> [Vec3A; 4] {
    [matrix.x_axis.into(), matrix.y_axis.into(), matrix.z_axis.into(), matrix.translation.into()]
}

fn bits(column: Vec3A) -> [u32; 3] {
    column.to_array().map(f32::to_bits)
}

/// One step alone.
#[inline(always)]
fn take(
    step: &Step,
    locals: &Option<SplitSlice<Transform>>,
    slots: &mut [Affine],
) -> GlobalTransform {
    let local = locals.as_ref().and_then(|locals| locals.get(step.row.into()));
    slots[step.slot as usize] =
        slots[step.parent as usize] * local.map_or(Affine::IDENTITY, |local| local.affine());
    GlobalTransform(slots[step.slot as usize])
}

/// A block of leaves, in the order of their rows. Each run with one parent is a vector loop.
#[inline(always)]
fn siblings(
    steps: &[Step],
    slots: &[Affine],
    matrices: &mut Matrices,
    ahead: impl Fn(Range<usize>),
) {
    for run in steps.chunk_by(|a, b| a.parent == b.parent) {
        let (parent, first) = (slots[run[0].parent as usize], usize::from(run[0].row));
        ahead(first..first + run.len());
        for row in first..BLOCK_ROWS.min(first + run.len()) {
            matrices.set(row, parent * matrices.get(row));
        }
    }
}

/// Any whole block, with a column in each register. Lane by lane, the product is that of [`Affine`].
#[inline(always)]
fn descendants(
    steps: &[Step],
    slots: &mut [Affine],
    matrices: &mut Matrices,
    line: &mut [[[f32; 4]; BLOCK_ROWS]; 4],
    ahead: impl Fn(Range<usize>),
) {
    let (mut latest, mut above) = (u32::MAX, [Vec3A::ZERO; 4]);
    for step in steps {
        let (parent, row, local) = (step.parent as usize, usize::from(step.row), &matrices.0);
        if row % 8 == 0 {
            ahead(row..row + 8);
        }
        let [x, y, z, origin] = match parent {
            _ if step.parent == latest => above,
            ..BLOCK_ROWS => {
                let column =
                    |column: &[[f32; 4]; BLOCK_ROWS]| Vec3A::from_vec4(column[parent].into());
                [column(&line[0]), column(&line[1]), column(&line[2]), column(&line[3])]
            }
            _ => columns(&slots[parent]),
        };
        macro_rules! turned {
            ($first:literal) => {
                x * local[$first][row] + y * local[$first + 1][row] + z * local[$first + 2][row]
            };
        }
        (latest, above) = (step.slot, [turned!(0), turned!(3), turned!(6), turned!(9) + origin]);
        for (line, column) in line.iter_mut().zip(above) {
            line[row] = column.extend(0.0).into();
        }
        if step.slot >= BLOCK_ROWS as u32 {
            let [x, y, z, origin] = above;
            slots[step.slot as usize] = Affine {
                x_axis: x.into(),
                y_axis: y.into(),
                z_axis: z.into(),
                translation: origin.into(),
            };
        }
    }
    for (fields, line) in matrices.0.as_chunks_mut::<3>().0.iter_mut().zip(line) {
        for (row, column) in line.iter().enumerate() {
            [fields[0][row], fields[1][row], fields[2][row], _] = *column;
        }
    }
}
