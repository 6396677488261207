// Sorts a grid's points by cell, and within a cell by row, so that every run gives the same order.
//
// A point finds its place by counting the earlier rows in its cell. If any cell is too crowded for that, each cell is cut into
// short pieces that are sorted so, and then merged by binary searches. No thread takes more than about 900 steps.

@group(0) @binding(0) var<uniform> cells: swathe_Cells;
// By row. A point is a position and an entity's index.
@group(0) @binding(1) var<storage, read> loose: array<vec4u>;
@group(0) @binding(2) var<storage, read> loose_items: array<vec4u>;
// The number of points in each cell, and later the place of its first. There is one past the last cell, and then whether any is crowded.
@group(0) @binding(3) var<storage, read_write> starts: array<atomic<u32>>;
// The sum of each tile of cells, then each row's turn in its cell, then the rows by cell. A merge goes to and fro between the last two.
@group(0) @binding(4) var<storage, read_write> spare: array<u32>;
@group(0) @binding(5) var<storage, read_write> points: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> items: array<vec4u>;

// The cells of a thread, and the most tiles of 256 threads.
const RUN = 8u;
const TILES = 4096u;
// The rows of a piece, and the pieces that are merged into one at a time.
const PIECE = 256u;
const WAYS = 32u;

var<workgroup> sums: array<u32, 256>;

fn cell_of(point: vec4u) -> u32 {
    let cell = swathe_cell(cells, swathe_place(cells, bitcast<vec3f>(point.xyz)));
    return (cell.z * cells.counts.y + cell.y) * cells.counts.x + cell.x;
}

// The sum of `value` over the threads up to and with this one.
fn running_sum(thread: u32, value: u32) -> u32 {
    var sum = value;
    for (var stride = 1u; stride < 256u; stride *= 2u) {
        sums[thread] = sum;
        workgroupBarrier();
        if thread >= stride {
            sum += sums[thread - stride];
        }
        workgroupBarrier();
    }
    return sum;
}

fn run_sum(run: u32) -> u32 {
    var sum = 0u;
    for (var cell = run * RUN; cell < min(run * RUN + RUN, cells.total); cell++) {
        sum += atomicLoad(&starts[cell]);
    }
    return sum;
}

@compute @workgroup_size(256)
fn count_points(@builtin(global_invocation_id) id: vec3u) {
    if id.x < cells.points && loose[id.x].w != swathe_NONE {
        let turn = atomicAdd(&starts[cell_of(loose[id.x])], 1u);
        spare[TILES + id.x] = turn;
        if turn == PIECE {
            atomicStore(&starts[cells.total + 1u], 1u);
        }
    }
}

@compute @workgroup_size(256)
fn sum_tiles(@builtin(global_invocation_id) id: vec3u) {
    let sum = running_sum(id.x & 255u, run_sum(id.x));
    if (id.x & 255u) == 255u {
        spare[id.x >> 8u] = sum;
    }
}

@compute @workgroup_size(256)
fn find_starts(@builtin(global_invocation_id) id: vec3u) {
    let thread = id.x & 255u;
    var earlier = 0u;
    for (var tile = thread; tile < (id.x >> 8u); tile += 256u) {
        earlier += spare[tile];
    }
    let before = running_sum(thread, earlier);
    let own = run_sum(id.x);
    var start = running_sum(thread, own) - own;
    sums[thread] = before;
    workgroupBarrier();
    start += sums[255];
    for (var cell = id.x * RUN; cell < min(id.x * RUN + RUN, cells.total + 1u); cell++) {
        start += atomicExchange(&starts[cell], start);
    }
}

@compute @workgroup_size(256)
fn list_rows(@builtin(global_invocation_id) id: vec3u) {
    if id.x < cells.points && loose[id.x].w != swathe_NONE {
        spare[TILES + cells.points + atomicLoad(&starts[cell_of(loose[id.x])]) + spare[TILES + id.x]] = id.x;
    }
}

fn is_crowded() -> bool {
    return atomicLoad(&starts[cells.total + 1u]) != 0u;
}

// Within the cell of a slot, merges the `ways` sorted pieces of `width` rows around it. The rows go from one list in `spare` to the other.
fn merge(slot: u32, width: u32, ways: u32, backwards: bool) {
    if !is_crowded() || slot >= atomicLoad(&starts[cells.total]) {
        return;
    }
    let source = TILES + select(cells.points, 0u, backwards);
    let row = spare[source + slot];
    let cell = cell_of(loose[row]);
    let first = slot - (slot - atomicLoad(&starts[cell])) % (width * ways);
    let end = min(first + width * ways, atomicLoad(&starts[cell + 1u]));
    var place = first;
    for (var piece = first; piece < end; piece += width) {
        var low = piece;
        var high = min(piece + width, end);
        while low < high {
            let middle = (low + high) / 2u;
            if spare[source + middle] < row {
                low = middle + 1u;
            } else {
                high = middle;
            }
        }
        place += low - piece;
    }
    spare[TILES + select(0u, cells.points, backwards) + place] = row;
}

// The five end in the first list, with pieces of 2^28 rows, which is more than a binding holds.
@compute @workgroup_size(256)
fn merge_0(@builtin(global_invocation_id) id: vec3u) {
    merge(id.x, 1u, PIECE, false);
}

@compute @workgroup_size(256)
fn merge_1(@builtin(global_invocation_id) id: vec3u) {
    merge(id.x, PIECE, WAYS, true);
}

@compute @workgroup_size(256)
fn merge_2(@builtin(global_invocation_id) id: vec3u) {
    merge(id.x, PIECE * WAYS, WAYS, false);
}

@compute @workgroup_size(256)
fn merge_3(@builtin(global_invocation_id) id: vec3u) {
    merge(id.x, PIECE * WAYS * WAYS, WAYS, true);
}

@compute @workgroup_size(256)
fn merge_4(@builtin(global_invocation_id) id: vec3u) {
    merge(id.x, PIECE * WAYS * WAYS * WAYS, WAYS, false);
}

@compute @workgroup_size(256)
fn place_points(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= atomicLoad(&starts[cells.total]) {
        return;
    }
    let rows = TILES + select(cells.points, 0u, is_crowded());
    let row = spare[rows + id.x];
    let point = loose[row];
    var place = id.x;
    if !is_crowded() {
        let cell = cell_of(point);
        let end = atomicLoad(&starts[cell + 1u]);
        place = atomicLoad(&starts[cell]);
        for (var other = place; other < end; other++) {
            place += u32(spare[rows + other] < row);
        }
    }
    points[place] = point;
    for (var part = 0u; part < cells.item_size; part++) {
        items[place * cells.item_size + part] = loose_items[row * cells.item_size + part];
    }
}
