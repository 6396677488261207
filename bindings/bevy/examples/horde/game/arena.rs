//! The ground and its walls.

use swathe::prelude::*;
use swathe_sim::path::Map;

const CELL: f32 = 2.0;

/// A square around the origin with room for some enemies. Its walls never touch, so every open cell can be reached.
pub fn map(enemies: usize) -> Map {
    const PLOT: i32 = 12;
    let plots = ((enemies as f32 * 0.5).sqrt() as i32 / PLOT).max(7) | 1;
    let (side, mut random) = (plots * PLOT, Random::new(7));
    let map = Map::new(side as u32, side as u32)
        .and_then(|map| map.placed(Vec2::splat(-0.5 * CELL * side as f32), CELL));
    let mut map = map.expect("the arena is within a map's limits");
    for plot in (0..plots * plots).filter(|&plot| plot != plots * plots / 2) {
        let mut cells = |least: u32, most: u32| (least + random.below(most - least + 1)) as i32;
        let corner =
            IVec2::new(plot % plots, plot / plots) * PLOT + IVec2::new(cells(1, 3), cells(1, 3));
        let far = corner + IVec2::new(cells(3, 7), cells(3, 7));
        let bend = if cells(0, 1) == 0 { corner } else { far };
        map.fill(corner.with_y(bend.y), far.with_y(bend.y), Map::WALL);
        map.fill(corner.with_x(bend.x), far.with_x(bend.x), Map::WALL);
    }
    map
}

/// An open place that is from `near` to `far` away from `centre`, if a few tries find one.
pub fn open_place(
    map: &Map,
    centre: Vec2,
    [near, far]: [f32; 2],
    random: &mut Random,
) -> Option<Vec2> {
    let tries = (0..32)
        .map(|_| centre + random.unit_vec2() * random.between(near * near, far * far).sqrt());
    tries.into_iter().find(|&place| map.cost_at_2d(place) != Map::WALL)
}
