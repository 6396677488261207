//! A sample sort: each thread sorts a part, and then merges one range of values out of all the parts.

use super::Executor;

/// The fewest items that are worth a thread.
const PART: usize = 2048;

impl Executor {
    /// Does what [`slice::sort`] does, in parallel. It is fastest if the items are nearly in order.
    ///
    /// ```
    /// let mut numbers: Vec<u32> = (0..100_000).rev().collect();
    /// swathe::Executor::default().sort(&mut numbers);
    /// assert!(numbers.is_sorted());
    /// ```
    pub fn sort<T: Ord + Copy + Send + Sync>(&self, items: &mut [T]) {
        let count = self.threads().min(items.len() / PART);
        if count < 2 {
            return items.sort();
        }
        let size = items.len().div_ceil(count);
        let mut parts: Vec<_> = items.chunks(size).map(|part| (part, Vec::new())).collect();
        self.for_each(&mut parts, |_, (part, sorted)| {
            *sorted = part.to_vec();
            sorted.sort();
        });
        let parts: Vec<_> = parts.into_iter().map(|part| part.1).collect();

        let step = size.div_ceil(32);
        let mut samples: Vec<_> = parts.iter().flat_map(|part| part.iter().step_by(step)).collect();
        samples.sort();
        let (mut left, mut room): (Vec<_>, _) = (parts.iter().map(Vec::as_slice).collect(), items);
        let range = |number: usize| {
            let limit = samples.get(samples.len() * (number + 1) / count);
            let take = |part: &mut &'_ [T]| {
                limit.map_or(part.len(), |&limit| part.partition_point(|item| item < limit))
            };
            let mut pieces = Vec::new();
            for part in &mut left {
                let len = take(part);
                pieces.extend(part.split_off(..len));
            }
            let len = pieces.iter().map(|piece| piece.len()).sum();
            (pieces, room.split_off_mut(..len).unwrap_or_default())
        };
        self.for_each(&mut (0..count).map(range).collect::<Vec<_>>(), |_, (pieces, merged)| {
            pieces.iter().fold(0, |start, piece| {
                merged[start..start + piece.len()].copy_from_slice(piece);
                start + piece.len()
            });
            merged.sort();
        });
    }
}
