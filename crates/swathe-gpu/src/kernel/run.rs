//! Runs a group of fused kernels, with one dispatch for each span of a table.

use std::collections::HashMap;
use std::sync::Arc;

use swathe::Cause;
use swathe::device::{Device, DeviceStore, QueryType, Turn};
use swathe::mirror::Traffic;
use wgpu::BufferUsages as Usage;

use super::compile::{Binding, Compiled, Member, Shader, Signature};
use super::others::{Others, column};
use super::output::{Outcome, Output};
use crate::column::rows_that_fit;
use crate::device::{GROUP, Job};
use crate::span::{SPAN_WORDS, Span, part};
use crate::{Error, Gpu, Result};

const CUT_SHORT: &str =
    "its loops go round more than the 65,535 times that this software adapter allows";

#[derive(Default)]
pub struct Runner {
    group: Option<Compiled>,
    /// What it has made on the device that it last ran on.
    made: Option<(Gpu, Made)>,
}

struct Variant {
    signature: Signature,
    shader: Shader,
    pipeline: wgpu::ComputePipeline,
}

#[derive(Default)]
struct Made {
    variants: HashMap<Signature, Arc<Variant>>,
    spans: Option<wgpu::Buffer>,
    inputs: Option<wgpu::Buffer>,
    lists: Option<wgpu::Buffer>,
    /// What the lists have, and the version of each.
    listed: (Vec<u32>, Vec<u64>),
    shared: Vec<Option<wgpu::Buffer>>,
    others: Others,
    output: Output,
}

struct Dispatch {
    variant: Arc<Variant>,
    span: Span,
    /// The number of its first block, among those that report.
    block: usize,
}

/// One run.
struct Run<'a> {
    gpu: &'a Gpu,
    group: &'a Compiled,
    made: &'a mut Made,
    /// Which kernels are active, and the queries of all.
    active: Vec<bool>,
    queries: Vec<QueryType>,
    dispatches: Vec<Dispatch>,
}

impl Device for Runner {
    fn run(&mut self, store: &mut DeviceStore, turns: &mut [Turn]) -> Result<(), (usize, Cause)> {
        let active: Vec<_> = turns.iter().map(|turn| turn.active).collect();
        let first = active.iter().position(|&active| active).unwrap_or(0);
        let Some(gpu) = store.resource::<Gpu>().cloned() else {
            let missing = swathe::Error::MissingResource {
                resource: swathe::Name::of::<Gpu>(),
                system: None,
            };
            return Err((first, Cause::new(Error::World(missing))));
        };
        self.made.take_if(|made| made.0 != gpu);
        let (gpu, made) = self.made.get_or_insert_with(|| (gpu, Made::default()));
        let group = self
            .group
            .get_or_insert_with(|| Compiled::new(turns.iter().map(|turn| turn.recording.clone())));
        let queries = turns.iter().map(|turn| turn.recording.rows).collect();
        let mut run = Run { gpu, group, made, active, queries, dispatches: Vec::new() };
        run.all(store, turns, first).map_err(|(kernel, error)| (kernel, Cause::new(error)))
    }
}

impl Run<'_> {
    /// An error that is not of one kernel goes to `first`.
    fn all(
        &mut self,
        store: &mut DeviceStore,
        turns: &mut [Turn],
        first: usize,
    ) -> Result<(), (usize, Error)> {
        let blame = |error| (first, error);
        let blocks = self.plan(store).map_err(blame)?;
        if self.dispatches.is_empty() {
            return Ok(());
        }
        self.send_inputs(turns).map_err(blame)?;
        let before = self.made.others.jobs(self.gpu, store, self.group, &self.active)?;
        self.made.output.begin(blocks);
        self.round(store.slots(), Some(before)).map_err(blame)?;
        self.mark_written(store).map_err(blame)?;
        if blocks > 0 {
            self.collect(store, first)?;
        }
        self.hand_over(turns);
        Ok(())
    }

    /// Waits for what the kernels have sent, and runs further rounds until all of it is here.
    fn collect(&mut self, store: &mut DeviceStore, first: usize) -> Result<(), (usize, Error)> {
        let blame = |error| (first, error);
        loop {
            match self.made.output.finish(self.gpu, self.group).map_err(blame)? {
                Outcome::Done => return Ok(()),
                Outcome::Again => self.round(store.slots(), None).map_err(blame)?,
                Outcome::Flooded(kernel, error) => return Err((kernel, error)),
                Outcome::Failed(row, failure) => {
                    return Err(self.failure(store, row, failure).map_err(blame)?);
                }
            }
        }
    }

    /// Visits the tables that some active kernel runs on.
    fn each_table(
        &mut self,
        store: &mut DeviceStore,
        mut visit: impl FnMut(&mut swathe::mirror::MirroredTable, Arc<Variant>) -> Result,
    ) -> Result {
        let Self { gpu, group, made, active, queries, .. } = self;
        store.each_table(queries, |table, matches| {
            let kernels: Vec<_> =
                matches.iter().zip(&*active).map(|(matches, active)| matches & active).collect();
            if !kernels.contains(&true) {
                return Ok(());
            }
            let components = group
                .components
                .iter()
                .map(|component| table.has(&component.column.name))
                .collect();
            let signature = Signature { kernels, components };
            if !made.variants.contains_key(&signature) {
                let is_software = gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
                let shader = Shader::new(group, &signature, gpu.limits(), is_software)?;
                let pipeline = gpu.generated(
                    group.kernels[0].recording.name.full(),
                    shader.source.clone(),
                    &shader.types,
                )?;
                made.variants.insert(
                    signature.clone(),
                    Variant { signature: signature.clone(), shader, pipeline }.into(),
                );
            }
            visit(table, made.variants[&signature].clone())
        })
    }

    /// Sends the columns what has changed, and returns the number of blocks that report.
    fn plan(&mut self, store: &mut DeviceStore) -> Result<usize> {
        let (gpu, group, mut dispatches, mut blocks, mut rows) =
            (self.gpu, self.group, Vec::new(), 0, 0);
        self.each_table(store, |table, variant| {
            let Shader { columns, words, alone, reports, .. } = &variant.shader;
            let widest = words.iter().copied().fold(words[*alone..].iter().sum(), usize::max);
            let mut spans = Span::cut(table.entities().len(), rows_that_fit(gpu, widest), rows);
            for component in columns {
                Span::add(
                    &mut spans,
                    column(
                        gpu,
                        table,
                        component.map(|component| &group.components[component].column),
                    )?,
                );
            }
            for span in spans {
                let block = blocks;
                (blocks, rows) = (
                    blocks + if *reports { span.rows.div_ceil(GROUP) } else { 0 },
                    rows + span.rows,
                );
                dispatches.push(Dispatch { variant: variant.clone(), span, block });
            }
            Ok(())
        })?;
        self.dispatches = dispatches;
        Ok(blocks)
    }

    fn mark_written(&mut self, store: &mut DeviceStore) -> Result {
        let group = self.group;
        self.each_table(store, |table, variant| {
            let written = variant
                .shader
                .columns
                .iter()
                .zip(&variant.shader.written)
                .filter_map(|(column, &is_written)| column.filter(|_| is_written));
            written.into_iter().try_for_each(|component| {
                Ok(table.written(&group.components[component].column.name)?)
            })
        })
    }

    /// Single values go up in each run, and lists only if they have changed.
    fn send_inputs(&mut self, turns: &[Turn]) -> Result {
        let (Self { gpu, group, made, .. }, mut lists, mut end) = (self, Vec::new(), 0usize);
        let word = |(member, _): &(Member, String)| match *member {
            Member::Word { kernel, input, word } => {
                turns[kernel].inputs[input].0.get(word).copied().unwrap_or(0)
            }
            Member::List { kernel, input } => {
                let list = &turns[kernel].inputs[input];
                lists.push(list);
                end += list.0.len();
                (end - list.0.len()) as u32
            }
        };
        let words: Vec<_> = group.members.iter().map(word).collect();
        let limits = [
            ("lists", 4 * end as u64, gpu.binding_size()),
            ("other values", 4 * words.len() as u64, gpu.limits().max_uniform_buffer_binding_size),
        ];
        if let Some((what, size, most)) = limits.into_iter().find(|limit| limit.1 > limit.2) {
            return Err(Error::Invalid(format!(
                "the {what} that it reads take {size} bytes, and this device binds {most}"
            )));
        }
        gpu.attempt(|| {
            let inputs =
                gpu.fit(&mut made.inputs, size_of_val(&words[..]) as u64, Usage::UNIFORM)?;
            gpu.queue.write_buffer(&inputs, 0, bytemuck::cast_slice(&words));
            Traffic::record(0.0, size_of_val(&words[..]), 0);
            let (versions, buffer) = (
                Vec::from_iter(lists.iter().map(|list| list.1)),
                gpu.fit(&mut made.lists, 4 * end as u64, Usage::STORAGE)?,
            );
            if versions != made.listed.1 {
                let all: Vec<_> = lists.iter().flat_map(|list| &list.0).copied().collect();
                if all != made.listed.0 {
                    gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&all));
                    Traffic::record(0.0, size_of_val(&all[..]), 0);
                }
                made.listed = (all, versions);
            }
            Ok(())
        })
    }

    /// Queues the blocks that are waiting. The first round has the jobs that come before, and the kernels that do not report.
    fn round(&mut self, slots: usize, before: Option<Vec<Job>>) -> Result {
        let (Self { gpu, group, made, dispatches, .. }, is_first) = (self, before.is_some());
        let dispatches: Vec<_> = dispatches
            .iter()
            .filter(|dispatch| is_first || dispatch.variant.shader.reports)
            .collect();
        made.shared.resize(dispatches.len().max(made.shared.len()), None);
        let shared = dispatches
            .iter()
            .zip(&mut made.shared)
            .map(|(dispatch, room)| dispatch.span.shared(gpu, dispatch.variant.shader.alone, room));
        let shared = shared.collect::<Result<Vec<_>>>()?;
        gpu.attempt(|| {
            let (output, mut words) =
                (made.output.prepare(gpu, group)?, vec![0; SPAN_WORDS * dispatches.len()]);
            for (words, Dispatch { span, block, .. }) in
                words.chunks_mut(SPAN_WORDS).zip(&dispatches)
            {
                let own = [
                    span.rows,
                    *block,
                    made.output.end,
                    made.output.first_message(group),
                    made.output.room,
                    slots,
                ];
                words[..own.len()].copy_from_slice(&own.map(|word| word as u32));
            }
            let spans = gpu.fit(&mut made.spans, size_of_val(&words[..]) as u64, Usage::UNIFORM)?;
            gpu.queue.write_buffer(&spans, 0, bytemuck::cast_slice(&words));

            let mut jobs = before.unwrap_or_default();
            for (number, (Dispatch { variant, span, .. }, shared)) in
                dispatches.iter().zip(&shared).enumerate()
            {
                let resource = |binding: &Binding| match *binding {
                    Binding::Span => Some(part(&spans, (4 * SPAN_WORDS * number) as u64, 32)),
                    Binding::Inputs => made.inputs.as_ref().map(|inputs| {
                        part(inputs, 0, (4 * group.members.len() as u64).next_multiple_of(16))
                    }),
                    Binding::Lists => made.lists.as_ref().map(wgpu::Buffer::as_entire_binding),
                    Binding::Others => {
                        made.others.table.as_ref().map(wgpu::Buffer::as_entire_binding)
                    }
                    Binding::Output => Some(output.as_entire_binding()),
                    Binding::Grid(kernel, grid, part) => Some(
                        made.others.grids[&(kernel, grid)].searched()[part].as_entire_binding(),
                    ),
                };
                let columns = span
                    .bindings(variant.shader.alone)
                    .chain(shared.iter().map(wgpu::Buffer::as_entire_binding));
                let bindings: Vec<_> =
                    variant.shader.bindings.iter().filter_map(resource).chain(columns).collect();
                jobs.push(Job::new(gpu, &variant.pipeline, &bindings, span.rows.div_ceil(GROUP)));
            }
            let copy = |encoder: &mut wgpu::CommandEncoder, back: bool| {
                for (Dispatch { variant, span, .. }, shared) in dispatches.iter().zip(&shared) {
                    let Shader { alone, written, .. } = &variant.shader;
                    shared.iter().for_each(|shared| {
                        span.copy(encoder, *alone, shared, back.then_some(written))
                    });
                }
            };
            gpu.submit_timed(|encoder, timed| {
                if is_first {
                    made.others.clear(encoder);
                }
                made.output.clear(encoder, group);
                copy(encoder, false);
                Job::record(&jobs, encoder, timed);
                copy(encoder, true);
            })
        })
    }

    /// The kernel and the error for a failure in a row, which is counted over the blocks that report.
    fn failure(
        &mut self,
        store: &mut DeviceStore,
        row: usize,
        failure: usize,
    ) -> Result<(usize, Error)> {
        let (mut left, mut entity) = (Some(row), swathe::Entity::NULL);
        self.each_table(store, |table, variant| {
            if let Some(row) = left.filter(|_| variant.shader.reports) {
                entity = table.entities().get(row).copied().unwrap_or(entity);
                left = row.checked_sub(table.entities().len().next_multiple_of(GROUP));
            }
            Ok(())
        })?;
        let failures = &self.group.failures;
        Ok(match failures.get(failure) {
            Some(&(kernel, reason)) => (kernel, Error::Panic { entity, reason }),
            // Neighbouring rows share the count, so this one may not be at fault.
            None => (failure - failures.len(), Error::Invalid(CUT_SHORT.into())),
        })
    }

    /// Gives each kernel its messages and the totals of its blocks.
    fn hand_over(&self, turns: &mut [Turn]) {
        let (group, output) = (self.group, &self.made.output);
        let (mut order, mut blocks) = (output.order.iter().peekable(), vec![0; turns.len()]);
        for Dispatch { variant, span, block } in &self.dispatches {
            let (count, first) = (span.rows.div_ceil(GROUP), block * GROUP);
            while let Some(&(row, at)) = order.next_if(|message| {
                variant.shader.reports && (message.0 as usize) < first + span.rows
            }) {
                let (kernel, site) = group.sites[output.messages[at + 1] as usize];
                let Turn { messages, recording, .. } = &mut turns[kernel];
                messages
                    .extend([(blocks[kernel] * GROUP + row as usize - first) as u32, site as u32]);
                messages.extend(&output.messages[at + 2..][..recording.program.sends[site].words]);
            }
            for (number, kernel) in group
                .kernels
                .iter()
                .enumerate()
                .filter(|kernel| variant.signature.kernels[kernel.0])
            {
                blocks[number] += count;
                let totals = |own: usize| {
                    let words = output
                        .block(group, block + own)
                        .iter()
                        .skip(group.first_total(number))
                        .take(kernel.total_words());
                    [GROUP.min(span.rows - own * GROUP) as u32]
                        .into_iter()
                        .chain(words.copied())
                        .collect()
                };
                turns[number].blocks.extend(
                    (0..if kernel.recording.totals.is_empty() { 0 } else { count }).map(totals),
                );
            }
        }
    }
}
