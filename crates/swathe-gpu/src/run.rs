//! Runs a GPU system: sends what has changed, dispatches it over each table, and says what it wrote.

use swathe::mirror::Traffic;
use swathe::prelude::*;
use wgpu::BufferUsages as Usage;

use crate::column::{Column, rows_that_fit};
use crate::device::{GROUP, Job, lock};
use crate::grid::Grids;
use crate::shader::Shader;
use crate::span::{SPAN_WORDS, Span, part};
use crate::stream::HEADER;
use crate::{Compute, Error, Gpu, Result};

/// What a system has made on the device that it last ran on.
#[derive(Default)]
pub struct Runner(Option<Program>);

struct Program {
    gpu: Gpu,
    shader: Shader,
    pipeline: wgpu::ComputePipeline,
    /// The spans and then the inputs.
    uniforms: Option<wgpu::Buffer>,
    reports: Option<wgpu::Buffer>,
    /// For each span, the buffer that its last columns share.
    shared: Vec<Option<wgpu::Buffer>>,
}

impl Runner {
    /// Returns the entities that were reported.
    pub fn run(&mut self, compute: &Compute, world: &mut World) -> Result<Vec<Entity>> {
        let gpu = world.resource::<Gpu>()?.clone();
        self.0.take_if(|program| program.gpu != gpu);
        let program = match &mut self.0 {
            Some(program) => program,
            none => none.insert(Program::new(gpu, compute)?),
        };
        let inputs = program.inputs(compute, world)?;
        let spans = program.spans(compute, world)?;
        let rows = spans.last().map_or(0, |span| span.first + span.rows);
        program.dispatch(compute, world, &spans, rows, inputs)?;

        let written = || {
            program
                .shader
                .slots
                .iter()
                .filter(|slot| slot.write)
                .filter_map(|slot| slot.component.as_deref())
        };
        world.for_each_mirrored(&compute.query, |table| {
            written().try_for_each(|name| table.written(name))
        })?;
        program.reported(compute, world, rows)
    }
}

impl Program {
    fn new(gpu: Gpu, compute: &Compute) -> Result<Self> {
        let shader = Shader::new(compute, gpu.limits())?;
        let pipeline =
            gpu.pipeline(compute.name.full(), &shader.source, "swathe_main", &shader.bindings)?;
        Ok(Self { gpu, shader, pipeline, uniforms: None, reports: None, shared: Vec::new() })
    }

    /// A vector for each input, then the values, and then the lists.
    fn inputs(&self, compute: &Compute, world: &World) -> Result<Vec<u32>> {
        let mut words = vec![0; 4 * compute.inputs.len()];
        for lists in [false, true] {
            for (number, input) in
                compute.inputs.iter().enumerate().filter(|input| input.1.list == lists)
            {
                let start = words.len() / 4;
                (input.fill)(world, &mut words).map_err(Error::callback)?;
                let count = (words.len() / 4 - start) / self.shader.strides[number];
                (words[4 * number], words[4 * number + 1]) = (start as u32, count as u32);
                if words.len() > 4 * self.shader.room {
                    let (name, size, room) = (&input.name, 4 * words.len(), 16 * self.shader.room);
                    return Err(Error::Invalid(format!(
                        "with `{name}`, the resources, values and lists take {size} bytes, and there is room for {room}"
                    )));
                }
            }
        }
        Ok(words)
    }

    fn spans(&self, compute: &Compute, world: &mut World) -> Result<Vec<Span>> {
        let (gpu, Shader { slots, alone, .. }) = (&self.gpu, &self.shader);
        let shared = slots[*alone..].iter().map(|slot| slot.words).sum();
        let emitted = compute.emits.as_ref().map_or(0, |stream| stream.1.fields().len() + 1);
        let most = rows_that_fit(
            gpu,
            slots.iter().map(|slot| slot.words).fold(emitted.max(shared), usize::max),
        );
        let (mut spans, mut first) = (Vec::new(), 0);
        world.for_each_mirrored(&compute.query, |table| -> Result {
            let (known, len) = (spans.len(), table.entities().len());
            spans.extend(Span::cut(len, most, first));
            for slot in slots {
                let column = table.update(
                    slot.component.as_deref(),
                    |known: &Column| known.gpu == *gpu,
                    |words| Column::new(gpu, words),
                )?;
                Span::add(&mut spans[known..], column);
            }
            first += len;
            Ok(())
        })?;
        Ok(spans)
    }

    /// The buffer of the stream that each span adds to. Spans share one while it could hold all their rows.
    fn streams(&self, compute: &Compute, spans: &[Span]) -> Result<Vec<wgpu::Buffer>> {
        let Some((parts, value)) = &compute.emits else { return Ok(Vec::new()) };
        let (mut parts, gpu, words) = (lock(parts), &self.gpu, value.fields().len());
        let mut old = std::mem::take(&mut parts.buffers);
        if parts.gpu.replace(gpu.clone()).as_ref() != Some(gpu) {
            old.clear();
        }
        let (mut old, mut chosen, size) =
            (old.into_iter(), Vec::new(), |rows: usize| HEADER + (4 * words * rows) as u64);
        while let [start, ..] = &spans[chosen.len()..] {
            let rows = |span: &Span| span.first + span.rows - start.first;
            let end = spans.partition_point(|span| {
                span.first <= start.first || size(rows(span)) <= gpu.binding_size()
            });
            let usage = Usage::STORAGE | Usage::VERTEX | Usage::INDIRECT | Usage::COPY_SRC;
            let buffer = gpu.fit(&mut old.next(), size(rows(&spans[end - 1])), usage)?;
            chosen.resize(end, buffer.clone());
            parts.buffers.push(buffer);
        }
        parts.words = words;
        Ok(chosen)
    }

    fn dispatch(
        &mut self,
        compute: &Compute,
        world: &mut World,
        spans: &[Span],
        rows: usize,
        inputs: Vec<u32>,
    ) -> Result {
        let (gpu, alone) = (&self.gpu, self.shader.alone);
        let searched =
            compute.searches.as_ref().map(|(grid, _)| Grids::get(world, gpu, grid)).transpose()?;
        let filled = compute.fills.as_ref().map(|(grid, item)| -> Result<_> {
            let cells = grid.cells(world, gpu, rows, item.fields().len())?;
            Ok((Grids::take(world, gpu, grid, &cells)?, cells, grid))
        });
        let (filled, streams) = (filled.transpose()?, self.streams(compute, spans)?);
        let report_size = 8 * rows.div_ceil(64) as u64;
        let reports = compute
            .reports
            .as_ref()
            .map(|_| gpu.fit(&mut self.reports, report_size, Usage::STORAGE | Usage::COPY_SRC))
            .transpose()?;
        self.shared.resize(if alone < self.shader.slots.len() { spans.len() } else { 0 }, None);
        let shared = self
            .shared
            .iter_mut()
            .zip(spans)
            .filter_map(|(room, span)| span.shared(gpu, alone, room).transpose());
        let shared = shared.collect::<Result<Vec<_>>>()?;

        let mut words = vec![0; SPAN_WORDS * spans.len()];
        for (words, span) in words.chunks_mut(SPAN_WORDS).zip(spans) {
            (words[0], words[1]) = (span.rows as u32, span.first as u32);
        }
        let (start, room) = (4 * words.len() as u64, 16 * self.shader.room as u64);
        let uniforms = gpu.fit(&mut self.uniforms, start + room, Usage::UNIFORM)?;
        words.extend(inputs);
        Traffic::record(0.0, size_of_val(&words[..]), 0);

        let written: Vec<_> = self.shader.slots.iter().map(|slot| slot.write).collect();
        let copy = |encoder: &mut wgpu::CommandEncoder, back: bool| {
            for (span, shared) in spans.iter().zip(&shared) {
                span.copy(encoder, alone, shared, back.then_some(&written));
            }
        };
        gpu.attempt(|| {
            gpu.queue.write_buffer(&uniforms, 0, bytemuck::cast_slice(&words));
            let jobs = spans.iter().enumerate().map(|(number, span)| {
                let mut bindings = vec![
                    part(&uniforms, (4 * SPAN_WORDS * number) as u64, 16),
                    part(&uniforms, start, room),
                ];
                bindings.extend(span.bindings(alone));
                let grids = filled
                    .iter()
                    .flat_map(|grid| grid.0.filled())
                    .chain(searched.iter().flat_map(|grid| grid.searched()));
                let others = shared
                    .get(number)
                    .into_iter()
                    .chain(grids)
                    .chain(streams.get(number))
                    .chain(&reports);
                bindings.extend(others.map(wgpu::Buffer::as_entire_binding));
                Job::new(gpu, &self.pipeline, &bindings, span.rows.div_ceil(GROUP))
            });
            let mut jobs: Vec<_> = jobs.collect();
            jobs.extend(
                filled
                    .as_ref()
                    .map(|(buffers, cells, _)| buffers.sort(gpu, cells))
                    .transpose()?
                    .into_iter()
                    .flatten(),
            );
            gpu.submit_timed(|encoder, timed| {
                filled.iter().for_each(|grid| grid.0.clear(encoder));
                streams.iter().for_each(|stream| encoder.clear_buffer(stream, 0, Some(HEADER)));
                reports.iter().for_each(|reports| encoder.clear_buffer(reports, 0, None));
                copy(encoder, false);
                Job::record(&jobs, encoder, timed);
                copy(encoder, true);
            })
        })?;
        filled.into_iter().for_each(|(buffers, _, grid)| Grids::put(world, gpu, grid, buffers));
        Ok(())
    }

    fn reported(&self, compute: &Compute, world: &mut World, rows: usize) -> Result<Vec<Entity>> {
        let Some(reports) = self.reports.as_ref().filter(|_| rows > 0) else {
            return Ok(Vec::new());
        };
        let mut bits = vec![0u64; rows.div_ceil(64)];
        self.gpu.read(reports, 0, bytemuck::cast_slice_mut(&mut bits))?;
        Traffic::record(0.0, 0, size_of_val(&bits[..]));
        let words = (0..).step_by(64).zip(bits);
        let places: Vec<usize> = words
            .flat_map(|(first, word)| swathe::math::set_bits(word).map(move |bit| first + bit))
            .collect();
        let (mut entities, mut first) = (Vec::with_capacity(places.len()), 0);
        world.for_each_mirrored(&compute.query, |table| -> Result {
            let (all, left) = (table.entities(), &places[entities.len()..]);
            entities.extend(left.iter().map_while(|place| all.get(place - first)));
            first += all.len();
            Ok(())
        })?;
        Ok(entities)
    }
}
