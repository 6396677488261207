//! What kernels see of other entities: a table of look-ups, and grids. Passes fill them before the kernels run.
//!
//! The table has an entry for each index of an id, so a look-up is one read, however many tables the query matches.

use std::collections::BTreeMap;

use swathe::device::{Column as Described, DeviceStore, Item, LookUp, Source};
use swathe::mirror::{Mirror, MirroredTable};
use swathe::prelude::*;
use wgpu::BufferUsages as Usage;

use super::compile::{Compiled, SPAN, Searched};
use crate::column::{Column, rows_that_fit};
use crate::device::{GROUP, Job, READ, UNIFORM, WRITE, declare};
use crate::grid::{Buffers, Cells};
use crate::span::{SPAN_WORDS, Span, first_word, part};
use crate::{Error, Gpu, Result};

#[derive(Default)]
pub struct Others {
    pub table: Option<wgpu::Buffer>,
    /// By the kernel, and the grid's place among its own.
    pub grids: BTreeMap<(usize, usize), Buffers>,
    uniforms: Option<wgpu::Buffer>,
}

/// One dispatch over some rows. It binds its span, its columns and then its other buffers.
struct Pass {
    pipeline: wgpu::ComputePipeline,
    span: Span,
    columns: usize,
    buffers: Vec<wgpu::Buffer>,
}

/// Brings a column of a table up to date on the device, or with `None` its ids.
pub fn column<'a>(
    gpu: &Gpu,
    table: &'a mut MirroredTable,
    described: Option<&Described>,
) -> Result<&'a Column> {
    let (name, encoding) =
        (described.map(|column| &*column.name), described.and_then(|column| column.encoding));
    Ok(table.update_with(
        name,
        encoding,
        |known: &Column| known.gpu == *gpu,
        |words| Column::new(gpu, words),
    )?)
}

/// The spans of a table, with its ids and then some components.
fn spans(
    gpu: &Gpu,
    table: &mut MirroredTable,
    columns: &[&Described],
    first: usize,
) -> Result<Vec<Span>> {
    let most =
        rows_that_fit(gpu, columns.iter().map(|column| column.words.len()).fold(2, usize::max));
    let mut spans = Span::cut(table.entities().len(), most, first);
    for described in [None].into_iter().chain(columns.iter().copied().map(Some)) {
        Span::add(&mut spans, column(gpu, table, described)?);
    }
    Ok(spans)
}

/// A pipeline whose `body` runs for each row. It has the `index` of the entity, and for each column a function that reads a word of it.
fn pipeline(
    gpu: &Gpu,
    words: &[usize],
    buffers: &[(&str, wgpu::BufferBindingType, &str)],
    body: &str,
) -> Result<wgpu::ComputePipeline> {
    let (mut types, mut source) = (
        Vec::new(),
        format!("{SPAN}{}var<private> row: u32;\n", include_str!("../wgsl/cells.wgsl")),
    );
    source += &declare(&mut types, "span", UNIFORM, "Span");
    for (place, &words) in [2].iter().chain(words).enumerate() {
        source += &declare(&mut types, &format!("words_{place}"), READ, "array<u32>");
        let start = first_word("row", "span.rows", words, 0);
        source += &format!(
            "fn column_{place}(word: u32) -> u32 {{ return words_{place}[{start} + 256u * word]; }}\n"
        );
    }
    source.extend(buffers.iter().map(|&(name, kind, ty)| declare(&mut types, name, kind, ty)));
    source += &format!(
        "@compute @workgroup_size(256)\nfn main(@builtin(global_invocation_id) id: vec3u) {{\n    row = id.x;\n    \
         if row >= span.rows {{ return; }}\n    let index = column_0(0u);\n{body}}}\n"
    );
    gpu.generated("swathe::others", source, &types)
}

impl Others {
    /// The jobs that precede those of the active kernels. [`clear`](Self::clear) precedes these.
    pub fn jobs(
        &mut self,
        gpu: &Gpu,
        store: &mut DeviceStore,
        group: &Compiled,
        active: &[bool],
    ) -> Result<Vec<Job>, (usize, Error)> {
        let (mut passes, mut sorts, first) =
            (Vec::new(), Vec::new(), active.iter().position(|&active| active).unwrap_or(0));
        for (number, kernel) in group.kernels.iter().enumerate().filter(|kernel| active[kernel.0]) {
            let mut prepare = || {
                for look_up in &kernel.recording.look_ups {
                    let used = kernel.look_ups.iter().filter(|word| word.0.0 == look_up.parameter);
                    let used: Vec<_> = used.map(|(&(_, word), &at)| (word, at)).collect();
                    if !used.is_empty() {
                        self.gather(gpu, store, look_up, (&used, group.entry), &mut passes)?;
                    }
                }
                for (place, searched) in kernel.grids.iter().enumerate() {
                    sorts.push(self.fill(
                        gpu,
                        store,
                        group,
                        (number, place),
                        searched,
                        &mut passes,
                    )?);
                }
                Ok(())
            };
            prepare().map_err(|error| (number, error))?;
        }
        let jobs = gpu.attempt(|| {
            let mut jobs = self.dispatches(gpu, &passes)?;
            for (buffers, cells) in sorts {
                jobs.extend(buffers.sort(gpu, &cells)?);
            }
            Ok(jobs)
        });
        jobs.map_err(|error| (first, error))
    }

    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        self.table.iter().for_each(|table| encoder.clear_buffer(table, 0, None));
        self.grids.values().for_each(|grid| grid.clear(encoder));
    }

    fn dispatches(&mut self, gpu: &Gpu, passes: &[Pass]) -> Result<Vec<Job>> {
        if passes.is_empty() {
            return Ok(Vec::new());
        }
        let mut words = vec![0; SPAN_WORDS * passes.len()];
        for (words, Pass { span, .. }) in words.chunks_mut(SPAN_WORDS).zip(passes) {
            (words[0], words[1]) = (span.rows as u32, span.first as u32);
        }
        let uniforms =
            gpu.fit(&mut self.uniforms, size_of_val(&words[..]) as u64, Usage::UNIFORM)?;
        gpu.queue.write_buffer(&uniforms, 0, bytemuck::cast_slice(&words));
        let job = |(number, pass): (usize, &Pass)| {
            let own = [part(&uniforms, (4 * SPAN_WORDS * number) as u64, 32)]
                .into_iter()
                .chain(pass.span.bindings(pass.columns));
            let bindings: Vec<_> =
                own.chain(pass.buffers.iter().map(wgpu::Buffer::as_entire_binding)).collect();
            Job::new(gpu, &pass.pipeline, &bindings, pass.span.rows.div_ceil(GROUP))
        };
        Ok(passes.iter().enumerate().map(job).collect())
    }

    /// Copies some words of what a query finds to their places in each entity's entry, which has so many words.
    fn gather(
        &mut self,
        gpu: &Gpu,
        store: &mut DeviceStore,
        look_up: &LookUp,
        (used, entry): (&[(usize, usize)], usize),
        passes: &mut Vec<Pass>,
    ) -> Result {
        let size = 4 * entry as u64 * store.slots() as u64;
        if size > gpu.binding_size() {
            return Err(Error::Invalid(format!(
                "its look-ups need {size} bytes, which is {} for each entity of the world, and this device binds {}",
                4 * entry,
                gpu.binding_size()
            )));
        }
        let others = gpu.fit(&mut self.table, size, Usage::STORAGE)?;
        store.each_table(&[look_up.query], |table, _| {
            let (mut columns, mut body) = (Vec::<&Described>::new(), String::new());
            for &(word, at) in used {
                let value = match &look_up.parts[word].source {
                    _ if word == 0 => "column_0(1u)".into(),
                    Source::Id(half) => format!("column_0({half}u)"),
                    Source::Has(all) => {
                        format!("{}u", u32::from(all.iter().all(|name| table.has(name))))
                    }
                    Source::Field(column, _) if !table.has(&column.name) => continue,
                    Source::Field(column, word) => {
                        let place = columns
                            .iter()
                            .position(|known| known.name == column.name)
                            .unwrap_or(columns.len());
                        columns.extend((place == columns.len()).then_some(column));
                        format!("column_{}({word}u)", place + 1)
                    }
                };
                body += &format!("    others[index * {entry}u + {at}u] = {value};\n");
            }
            let words: Vec<_> = columns.iter().map(|column| column.words.len()).collect();
            let pipeline = pipeline(gpu, &words, &[("others", WRITE, "array<u32>")], &body)?;
            let pass = |span| Pass {
                pipeline: pipeline.clone(),
                span,
                columns: 1 + columns.len(),
                buffers: vec![others.clone()],
            };
            passes.extend(spans(gpu, table, &columns, 0)?.into_iter().map(pass));
            Ok(())
        })
    }

    /// Lists the points of a grid, each with what it carries. They are sorted afterwards.
    fn fill(
        &mut self,
        gpu: &Gpu,
        store: &mut DeviceStore,
        group: &Compiled,
        key: (usize, usize),
        searched: &Searched,
        passes: &mut Vec<Pass>,
    ) -> Result<(Buffers, Cells)> {
        let (kernel, mut all) = (&group.kernels[key.0], Vec::<Span>::new());
        let grid = &kernel.recording.grids[searched.grid];
        let count = |spans: &[Span]| spans.last().map_or(0, |span| span.first + span.rows);
        let (words, fields) = match &grid.fields {
            Some((column, fields)) => {
                store.each_table(&[grid.query], |table, _| {
                    spans(gpu, table, &[column], count(&all)).map(|spans| all.extend(spans))
                })?;
                (column.words.len(), *fields)
            }
            None => {
                all = uploaded(gpu, &(grid.locate)(store)?)?;
                (3, &[0, 1, 2][..])
            }
        };
        let cells =
            Cells::new(gpu, (grid.extent)(store), grid.axes, count(&all), searched.items.len())?;
        let buffers = Buffers::fit(gpu, self.grids.remove(&key), &cells)?;
        self.grids.insert(key, buffers.clone());

        let axis =
            |axis: usize| fields.get(axis).map_or("0u".into(), |word| format!("column_1({word}u)"));
        let mut body = format!(
            "    let position = bitcast<vec3f>(vec3u({}, {}, {}));\n    let number = span.first + row;\n    \
             loose[number] = vec4u(bitcast<vec3u>(swathe_wrap(cells, position)), select(swathe_NONE, index, swathe_is_finite(position)));\n",
            axis(0),
            axis(1),
            axis(2)
        );
        let item = |item: &Item| match *item {
            Item::Generation => "column_0(1u)".into(),
            Item::Number => "number".into(),
            Item::LookUp { parameter, word } => format!(
                "others[index * {}u + {}u]",
                group.entry,
                kernel.look_ups[&(parameter, word)]
            ),
        };
        let mut items: Vec<String> = searched.items.iter().map(item).collect();
        items.resize(items.len().next_multiple_of(4), "0u".into());
        for (part, words) in items.chunks(4).enumerate() {
            body += &format!(
                "    items[number * {}u + {part}u] = vec4u({});\n",
                items.len() / 4,
                words.join(", ")
            );
        }
        let mut declared = vec![
            ("cells", UNIFORM, "swathe_Cells"),
            ("loose", WRITE, "array<vec4u>"),
            ("items", WRITE, "array<vec4u>"),
        ];
        declared.extend(self.table.as_ref().map(|_| ("others", READ, "array<u32>")));
        let pipeline = pipeline(gpu, &[words], &declared, &body)?;
        let bound: Vec<_> = buffers.filled().into_iter().chain(&self.table).cloned().collect();
        passes.extend(all.into_iter().map(|span| Pass {
            pipeline: pipeline.clone(),
            span,
            columns: 2,
            buffers: bound.clone(),
        }));
        Ok((buffers, cells))
    }
}

/// Spans of the ids and the places of some points, as if they were a table.
fn uploaded(gpu: &Gpu, points: &[(Entity, [f32; 3])]) -> Result<Vec<Span>> {
    let mut spans = Span::cut(points.len(), rows_that_fit(gpu, 3), 0);
    for words in [0..2, 2..5] {
        let (mut column, mut bits) = (Column::new(gpu, words.len()), Vec::new());
        for (block, word) in
            points.chunks(GROUP).flat_map(|block| words.clone().map(move |word| (block, word)))
        {
            let all = |(entity, [x, y, z]): &(Entity, [f32; 3])| {
                [entity.index(), entity.generation(), x.to_bits(), y.to_bits(), z.to_bits()]
            };
            bits.extend(block.iter().map(|point| all(point)[word]));
            bits.resize(bits.len().next_multiple_of(GROUP), 0);
        }
        let sent = column
            .reserve(points.len())
            .and_then(|()| column.write(0, bytemuck::cast_slice(&bits)));
        sent.map_err(|cause| swathe::Error::Mirror {
            component: swathe::Name::of::<Entity>(),
            cause,
        })?;
        swathe::mirror::Traffic::record(0.0, size_of_val(&bits[..]), 0);
        Span::add(&mut spans, &column);
    }
    Ok(spans)
}
