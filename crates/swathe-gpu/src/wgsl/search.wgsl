// Finds the points of GRID that are near a place.
//
// Few candidates are in range, so a thread first collects those that are. Threads that run in step then have work for
// their own loop at the same time.

var<private> SEARCH: swathe_Search;
var<private> SEARCH_batch: array<u32, 32>;

fn SEARCH_start(except: vec2u, position: vec3f, radius: f32) {
    let cells = GRID_cells;
    let centre = swathe_wrap(cells, position);
    // A little further, so that rounding cannot hide a cell.
    let reach = radius * 1.00001 + (abs(centre) + abs(cells.low) + cells.period) * 4e-7;
    let low = swathe_place(cells, centre - reach);
    let high = swathe_place(cells, centre + reach);
    let first = swathe_cell(cells, low);
    var count = min(vec3u(high - low) + 1u, cells.counts);
    if cells.repeats == 0u {
        count = swathe_cell(cells, high) - first + 1u;
    }
    let is_radius = bitcast<u32>(radius) <= 0x7f800000u || bitcast<u32>(radius) == 0x80000000u;
    if !is_radius || !swathe_is_finite(position) {
        count = vec3u();
    }
    SEARCH = swathe_Search(centre, radius * radius, except, first, count, vec3u(), 0u, 0u, 0u, 0u, 0u, 0u);
}

// The shortest way to the point in a slot.
fn SEARCH_offset(slot: u32) -> vec3f {
    let period = GRID_cells.period;
    let direct = bitcast<vec3f>(GRID_points[slot].xyz) - SEARCH.centre;
    return direct - select(vec3f(), select(period, -period, direct < vec3f()), abs(direct) > 0.5 * period);
}

fn SEARCH_next_run() {
    let counts = GRID_cells.counts;
    let run = SEARCH.run;
    let beyond = SEARCH.first.yz + run.yz;
    let line = select(beyond, beyond - counts.yz, beyond >= counts.yz);
    let start = (line.y * counts.y + line.x) * counts.x;
    let end = SEARCH.first.x + SEARCH.count.x;
    SEARCH.at = GRID_starts[start + select(SEARCH.first.x, 0u, run.x == 1u)];
    SEARCH.end = GRID_starts[start + select(min(end, counts.x), end - counts.x, run.x == 1u)];
    if run.x == 0u && end > counts.x {
        SEARCH.run.x = 1u;
    } else if run.y + 1u < SEARCH.count.y {
        SEARCH.run = vec3u(0u, run.y + 1u, run.z);
    } else {
        SEARCH.run = vec3u(0u, 0u, run.z + 1u);
    }
}

fn SEARCH_collect() {
    var found = 0u;
    loop {
        var at = SEARCH.at;
        for (; at < SEARCH.end && found < 32u; at++) {
            let offset = SEARCH_offset(at);
            if dot(offset, offset) <= SEARCH.radius_squared && (GRID_points[at].w != SEARCH.except.xOTHER_GENERATION) {
                SEARCH_batch[found] = at;
                found++;
            }
        }
        SEARCH.at = at;
        if found == 32u || SEARCH.run.z == SEARCH.count.z {
            break;
        }
        SEARCH_next_run();
    }
    SEARCH.found = found;
    SEARCH.taken = 0u;
}

// Moves on to the next neighbour, if there is one.
fn SEARCH_next() -> bool {
    if SEARCH.taken == SEARCH.found {
        SEARCH_collect();
        if SEARCH.found == 0u {
            return false;
        }
    }
    SEARCH.slot = SEARCH_batch[SEARCH.taken];
    SEARCH.taken++;
    SEARCH.given++;
    return true;
}

// The slot of the neighbour with this number, or `swathe_NONE`. It is quick for the present one and the next.
fn SEARCH_seek(number: u32) -> u32 {
    if number + 1u < SEARCH.given {
        let old = SEARCH;
        SEARCH = swathe_Search(old.centre, old.radius_squared, old.except, old.first, old.count, vec3u(), 0u, 0u, 0u, 0u, 0u, 0u);
    }
    while SEARCH.given <= number {
        if !SEARCH_next() {
            return swathe_NONE;
        }
    }
    return SEARCH.slot;
}

fn SEARCH_count() -> u32 {
    SEARCH_seek(swathe_NONE - 1u);
    return SEARCH.given;
}
