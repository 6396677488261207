// Overwrites single rows of a column.

struct List {
    // In a row.
    words: u32,
    count: u32,
    // Each is the number of a row, and then its words.
    rows: array<u32>,
}

@group(0) @binding(0) var<storage, read> list: List;
@group(0) @binding(1) var<storage, read_write> column: array<u32>;

@compute @workgroup_size(256)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= list.count {
        return;
    }
    let start = id.x * (list.words + 1u);
    let row = list.rows[start];
    let first = (row & ~255u) * list.words + (row & 255u);
    for (var word = 0u; word < list.words; word++) {
        column[first + 256u * word] = list.rows[start + 1u + word];
    }
}
