// How a grid divides its space.

struct swathe_Cells {
    low: vec3f,
    radius: f32,
    // Zero unless the space wraps.
    period: vec3f,
    points: u32,
    counts: vec3u,
    total: u32,
    // The cells in a unit of length.
    scale: vec3f,
    // The `vec4u`s in an item.
    item_size: u32,
    // Whether the cells start again beyond the last, as they do in a space that wraps and in one that is open.
    repeats: u32,
    axes: u32,
}

// In place of an entity's index, for a row that has no point.
const swathe_NONE = 0xffffffffu;

// The state of a search.
struct swathe_Search {
    centre: vec3f,
    radius_squared: f32,
    // The index and the generation of the entity to pass over.
    except: vec2u,
    // The first cell along each axis, and how many there are.
    first: vec3u,
    count: vec3u,
    // A run is neighbouring cells along X, whose points lie together. A line of cells that repeats has two.
    run: vec3u,
    at: u32,
    end: u32,
    // The neighbours in the present batch, and those of them that have been taken.
    found: u32,
    taken: u32,
    // The neighbours that have been given in all, and the slot of the last.
    given: u32,
    slot: u32,
}

fn swathe_is_finite(point: vec3f) -> bool {
    return all((bitcast<vec3u>(point) & vec3u(0x7fffffffu)) < vec3u(0x7f800000u));
}

fn swathe_wrap(cells: swathe_Cells, point: vec3f) -> vec3f {
    if cells.period.x == 0.0 {
        return point;
    }
    return point - cells.period * floor((point - cells.low) / cells.period);
}

// The cell of a point, if the cells went on for ever.
fn swathe_place(cells: swathe_Cells, point: vec3f) -> vec3i {
    return vec3i(floor(clamp((point - cells.low) * cells.scale, vec3f(-1e9), vec3f(1e9))));
}

// The real cell for one of those. A point outside a bounded space is in the nearest.
fn swathe_cell(cells: swathe_Cells, place: vec3i) -> vec3u {
    let counts = vec3i(cells.counts);
    if cells.repeats == 0u || all(vec3u(place) < cells.counts) {
        return vec3u(clamp(place, vec3i(), counts - 1));
    }
    return vec3u((place % counts + counts) % counts);
}
