// How a grid divides its space.

struct swathe_Cells {
    low: vec3f,
    radius_squared: f32,
    // Zero unless the space wraps.
    period: vec3f,
    points: u32,
    counts: vec3u,
    total: u32,
    // The cells in a unit of length.
    scale: vec3f,
    // The `vec4u`s in an item.
    item_size: u32,
}

// In place of an entity's index, for a row that has no point.
const swathe_NONE = 0xffffffffu;

fn swathe_wrap(cells: swathe_Cells, point: vec3f) -> vec3f {
    if cells.period.x == 0.0 {
        return point;
    }
    return point - cells.period * floor((point - cells.low) / cells.period);
}

// Of a point that is wrapped. One outside a bounded space is in the nearest cell.
fn swathe_cell(cells: swathe_Cells, point: vec3f) -> vec3u {
    let place = clamp((point - cells.low) * cells.scale, vec3f(), vec3f(cells.counts));
    return min(vec3u(place), cells.counts - 1u);
}
