//! A stable counting sort of points by cell, in parallel.
//!
//! Each part of the input first groups its points by *band*, which is a range of cells. Then each band sorts what the parts have for
//! it. A stable order is the same however the work was cut up.

use std::sync::atomic::{AtomicU32, Ordering};

use swathe::Executor;

use super::Entry;

/// The fewest points of a part, and the parts and bands for each thread.
const PART: usize = 512;
const SHARES: usize = 4;

/// Points by cell and then by index, with those that are in no cell last.
#[derive(Debug)]
pub struct Sorted<V, T> {
    pub entries: Vec<Entry<V, T>>,
    /// The first entry of each cell. Two more mark the start and end of those that are in none.
    pub starts: Vec<u32>,
    /// The index that each entry had in the input.
    pub indices: Vec<u32>,
    /// The entry of each index. They are atomic only so that threads can write to any.
    pub slots: Vec<AtomicU32>,
    parts: Vec<Part>,
}

#[derive(Debug, Default)]
struct Part {
    /// Each point's cell and index, as they came and then by band.
    keys: [Vec<(u32, u32)>; 2],
    /// Where each band starts in the second list, and then the length.
    edges: Vec<u32>,
}

impl Part {
    fn band(&self, band: usize) -> &[(u32, u32)] {
        &self.keys[1][self.edges[band] as usize..self.edges[band + 1] as usize]
    }
}

impl<V, T> Default for Sorted<V, T> {
    fn default() -> Self {
        let (entries, starts, indices, slots, parts) = Default::default();
        Self { entries, starts, indices, slots, parts }
    }
}

impl<V: Clone, T: Clone> Clone for Sorted<V, T> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            starts: self.starts.clone(),
            indices: self.indices.clone(),
            slots: self.slots.iter().map(|slot| slot.load(Ordering::Relaxed).into()).collect(),
            parts: Vec::new(),
        }
    }
}

/// Turns counts into the places at which each run starts.
#[inline(always)]
fn accumulate(counts: &mut [u32], first: u32) {
    counts.iter_mut().fold(first, |total, count| total + std::mem::replace(count, total));
}

impl<V: Copy + Send + Sync, T: Copy + Send + Sync> Sorted<V, T> {
    /// `locate` gives a cell below `cells`, and may move the point to another image of its place.
    pub fn sort(
        &mut self,
        points: &mut [Entry<V, T>],
        cells: usize,
        locate: impl Fn(&mut V) -> Option<u32> + Sync,
        executor: &Executor,
    ) {
        let (Self { entries, starts, indices, slots, parts }, len) = (self, points.len());
        let shares = match executor.threads() {
            1 => 1,
            threads => (threads * SHARES).min(len / PART).max(1),
        };
        let shift = (cells + 1).div_ceil(shares).next_power_of_two().ilog2();
        let (size, bands) = (len.div_ceil(shares).max(1), (cells >> shift) + 1);
        parts.resize_with(len.div_ceil(size), Part::default);
        let mut jobs: Vec<_> = parts.iter_mut().zip(points.chunks_mut(size)).collect();
        executor.for_each(&mut jobs, |number, (Part { keys: [keys, grouped], edges }, points)| {
            keys.resize(points.len(), (0, 0));
            for ((key, point), index) in
                keys.iter_mut().zip(&mut **points).zip((number * size) as u32..)
            {
                *key = (locate(&mut point.position).unwrap_or(cells as u32), index);
            }
            edges.clear();
            edges.resize(bands + 1, 0);
            if bands == 1 {
                edges[1] = keys.len() as u32;
                return std::mem::swap(keys, grouped);
            }
            // Each cursor ends at the start of the next run, which is what the list wants there.
            let cursors = &mut edges[1..];
            keys.iter().for_each(|key| cursors[(key.0 >> shift) as usize] += 1);
            accumulate(cursors, 0);
            grouped.resize(keys.len(), (0, 0));
            let grouped = &mut grouped[..];
            for &key in &*keys {
                let cursor = &mut cursors[(key.0 >> shift) as usize];
                (grouped[*cursor as usize], *cursor) = (key, *cursor + 1);
            }
        });

        entries.truncate(len);
        entries.extend_from_slice(&points[entries.len()..]);
        indices.resize(len, 0);
        slots.resize_with(len, AtomicU32::default);
        starts.resize(cells + 2, 0);
        let (mut entries, mut indices, slots) = (&mut entries[..], &mut indices[..], &slots[..]);
        let (parts, points) = (&parts[..], &*points);
        let job = |(band, cursors)| {
            let (first, count) =
                (len - indices.len(), parts.iter().map(|part| part.band(band).len()).sum());
            let rooms = entries.split_off_mut(..count).zip(indices.split_off_mut(..count));
            (first as u32, cursors, rooms.expect("each point is in one band"))
        };
        let mut jobs: Vec<(_, &mut [u32], _)> =
            starts[1..].chunks_mut(1 << shift).enumerate().map(job).collect();
        executor.for_each(&mut jobs, |band, (first, cursors, (entries, indices))| {
            let (first, cursors, indices) = (*first, &mut **cursors, &mut **indices);
            let (keys, base) = (|| parts.iter().flat_map(|part| part.band(band)), band << shift);
            cursors.fill(0);
            keys().for_each(|&(cell, _)| cursors[cell as usize - base] += 1);
            accumulate(cursors, first);
            keys().for_each(|&(cell, index)| {
                let cursor = &mut cursors[cell as usize - base];
                indices[(*cursor - first) as usize] = index;
                slots[index as usize].store(*cursor, Ordering::Relaxed);
                *cursor += 1;
            });
            entries
                .iter_mut()
                .zip(&*indices)
                .for_each(|(entry, &index)| *entry = points[index as usize]);
        });
    }
}
