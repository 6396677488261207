//! A block's matrices, field by field, where vector loops can work on them.

use std::sync::LazyLock;

use swathe::component::{BLOCK_ROWS, FieldKey, SplitSlice, SplitSliceMut};
use swathe::prelude::*;

use super::{GlobalTransform, Smooth, Transform};

pub fn key<T: Component, F: 'static>(path: &str) -> FieldKey<T, F> {
    FieldKey::new(path).expect("the component has this field")
}

fn matrix_keys<T: Component>(field: &str) -> [FieldKey<T, f32>; 12] {
    let columns = ["x_axis", "y_axis", "z_axis", "translation"];
    std::array::from_fn(|at| {
        key(&format!("{field}.{}.{}", columns[at / 3], ["x", "y", "z"][at % 3]))
    })
}

struct Keys {
    local: [FieldKey<Transform, f32>; 10],
    global: [FieldKey<GlobalTransform, f32>; 12],
    previous: [FieldKey<Smooth, f32>; 12],
    runs: FieldKey<Smooth, u32>,
}

static KEYS: LazyLock<Keys> = LazyLock::new(|| {
    let parts = [("translation", "xyz"), ("rotation", "xyzw"), ("scale", "xyz")];
    let local: Vec<_> = parts
        .iter()
        .flat_map(|(part, axes)| axes.chars().map(move |axis| key(&format!("{part}.{axis}"))))
        .collect();
    Keys {
        local: std::array::from_fn(|at| local[at]),
        global: matrix_keys("0"),
        previous: matrix_keys("previous"),
        runs: key("runs"),
    }
});

/// The twelve numbers of each matrix, by columns.
#[inline(always)]
pub fn global_fields<'a>(block: &'a SplitSlice<GlobalTransform>) -> [&'a [f32]; 12] {
    KEYS.global.map(|key| block.field(key))
}

/// Fields are copied in and out one after another. That streams from memory, as using all at once would not.
#[repr(align(64))]
pub struct Matrices(pub [[f32; BLOCK_ROWS]; 12]);

impl Matrices {
    pub const ZERO: Self = Self([[0.0; BLOCK_ROWS]; 12]);

    #[inline(always)]
    fn vector(&self, first: usize, row: usize) -> Vec3 {
        Vec3::new(self.0[first][row], self.0[first + 1][row], self.0[first + 2][row])
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Affine {
        Affine {
            x_axis: self.vector(0, row),
            y_axis: self.vector(3, row),
            z_axis: self.vector(6, row),
            translation: self.vector(9, row),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, Affine { x_axis, y_axis, z_axis, translation }: Affine) {
        let fields = &mut self.0;
        (fields[0][row], fields[1][row], fields[2][row]) = x_axis.into();
        (fields[3][row], fields[4][row], fields[5][row]) = y_axis.into();
        (fields[6][row], fields[7][row], fields[8][row]) = z_axis.into();
        (fields[9][row], fields[10][row], fields[11][row]) = translation.into();
    }

    #[inline(always)]
    pub fn load_local(&mut self, block: &SplitSlice<Transform>) {
        let len = block.len();
        self.0
            .iter_mut()
            .zip(KEYS.local)
            .for_each(|(field, key)| field[..len].copy_from_slice(block.field(key)));
        for row in 0..len.min(BLOCK_ROWS) {
            let rotation =
                Rot3::from_xyzw(self.0[3][row], self.0[4][row], self.0[5][row], self.0[6][row]);
            self.set(
                row,
                Transform {
                    translation: self.vector(0, row),
                    rotation,
                    scale: self.vector(7, row),
                }
                .affine(),
            );
        }
    }

    #[inline(always)]
    pub fn load(&mut self, block: &SplitSlice<GlobalTransform>) {
        self.0
            .iter_mut()
            .zip(KEYS.global)
            .for_each(|(field, key)| field[..block.len()].copy_from_slice(block.field(key)));
    }

    #[inline(always)]
    pub fn store(&self, block: &mut SplitSliceMut<GlobalTransform>) {
        let len = block.len();
        self.0
            .iter()
            .zip(KEYS.global)
            .for_each(|(field, key)| block.field_mut(key).copy_from_slice(&field[..len]));
    }

    /// [`Smooth::between`] for each.
    #[inline(always)]
    pub fn smooth(&mut self, block: &SplitSlice<Smooth>, factor: f32) {
        for (field, key) in self.0.iter_mut().zip(KEYS.previous) {
            for (now, (&before, &runs)) in
                field.iter_mut().zip(block.field(key).iter().zip(block.field(KEYS.runs)))
            {
                *now = super::blend(before, *now, runs, factor);
            }
        }
    }
}
