// Finds the points of a grid that are near a place.
//
// Few candidates are in range, so a thread first collects those that are. Threads that run in step then have work for
// the user's loop at the same time.

const swathe_BATCH = 32u;

struct swathe_Search {
    centre: vec3f,
    // The first cell along each axis, and how many there are.
    first: vec3u,
    count: vec3u,
    // A run is neighbouring cells along X, whose points lie together. A line of cells that wraps has two.
    run: vec3u,
    at: u32,
    end: u32,
    found: u32,
    taken: u32,
}

var<private> swathe_search: swathe_Search;
var<private> swathe_found: array<u32, swathe_BATCH>;

fn search(position: vec3f) {
    let cells = swathe_searched;
    let centre = swathe_wrap(cells, position);
    let cell = swathe_cell(cells, centre);
    var first = max(cell, vec3u(1u)) - 1u;
    var count = min(cell + 2u, cells.counts) - first;
    if cells.period.x != 0.0 {
        first = select(cell, cells.counts, cell == vec3u()) - 1u;
        count = min(vec3u(3u), cells.counts);
    }
    swathe_search = swathe_Search(centre, first, count, vec3u(), 0u, 0u, 0u, 0u);
}

// The shortest way to a point.
fn swathe_offset(point: vec4u) -> vec3f {
    let period = swathe_searched.period;
    let direct = bitcast<vec3f>(point.xyz) - swathe_search.centre;
    return direct - select(vec3f(), select(period, -period, direct < vec3f()), abs(direct) > 0.5 * period);
}

fn swathe_next_run() {
    let counts = swathe_searched.counts;
    let run = swathe_search.run;
    let beyond = swathe_search.first.yz + run.yz;
    let line = select(beyond, beyond - counts.yz, beyond >= counts.yz);
    let start = (line.y * counts.y + line.x) * counts.x;
    let end = swathe_search.first.x + swathe_search.count.x;
    swathe_search.at = swathe_starts[start + select(swathe_search.first.x, 0u, run.x == 1u)];
    swathe_search.end = swathe_starts[start + select(min(end, counts.x), end - counts.x, run.x == 1u)];
    if run.x == 0u && end > counts.x {
        swathe_search.run.x = 1u;
    } else if run.y + 1u < swathe_search.count.y {
        swathe_search.run = vec3u(0u, run.y + 1u, run.z);
    } else {
        swathe_search.run = vec3u(0u, 0u, run.z + 1u);
    }
}

fn swathe_collect() {
    var found = 0u;
    loop {
        var at = swathe_search.at;
        for (; at < swathe_search.end && found < swathe_BATCH; at++) {
            let point = swathe_points[at];
            let offset = swathe_offset(point);
            if dot(offset, offset) <= swathe_searched.radius_squared && point.w != swathe_entity {
                swathe_found[found] = at;
                found++;
            }
        }
        swathe_search.at = at;
        if found == swathe_BATCH || swathe_search.run.z == swathe_search.count.z {
            break;
        }
        swathe_next_run();
    }
    swathe_search.found = found;
    swathe_search.taken = 0u;
}

fn next() -> bool {
    if swathe_search.taken == swathe_search.found {
        swathe_collect();
        if swathe_search.found == 0u {
            return false;
        }
    }
    let place = swathe_found[swathe_search.taken];
    swathe_search.taken++;
    let point = swathe_points[place];
    other.offset = swathe_offset(point);
    other.distance_squared = dot(other.offset, other.offset);
    other.entity = point.w;
    swathe_load_item(place);
    return true;
}
