//! The edges of each entity, in the order of the edges' rows.

use std::collections::HashMap;

use super::members::{Found, Member, Members, NONE, is_newborn, number};

/// The edges that lead one way.
#[derive(Default)]
struct Adjacency {
    /// By the index of an entity.
    starts: Vec<u32>,
    /// The index of the entity at the other end, and the slot of the edge.
    others: Vec<u32>,
    edges: Vec<u32>,
    /// What this rule has made: by key, the key at the other end and the slot of the edge.
    added: HashMap<u64, Vec<(u64, usize)>>,
}

impl Adjacency {
    fn new(nodes: usize, arcs: impl Iterator<Item = (u64, u64, u32)> + Clone) -> Self {
        let mut starts = vec![0u32; nodes + 1];
        let (cursors, mut total) = (&mut starts[1..], 0);
        arcs.clone().for_each(|(from, ..)| cursors[number(from)] += 1);
        cursors.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let (mut others, mut edges) = (vec![0; total as usize], vec![0; total as usize]);
        arcs.for_each(|(from, to, edge)| {
            let at = cursors[number(from)] as usize;
            cursors[number(from)] += 1;
            (others[at], edges[at]) = (to as u32, edge);
        });
        Self { starts, others, edges, added: HashMap::new() }
    }

    #[inline(always)]
    fn of(&self, key: u64) -> (&[u32], &[u32]) {
        match self.starts.get(number(key)..number(key) + 2) {
            Some(&[start, end]) if !is_newborn(key) => {
                let run = start as usize..end as usize;
                (&self.others[run.clone()], &self.edges[run])
            }
            _ => (&[], &[]),
        }
    }

    #[inline]
    fn added(&self, key: u64) -> &[(u64, usize)] {
        if self.added.is_empty() { &[] } else { self.added.get(&key).map_or(&[], |all| all) }
    }
}

/// Each end of an edge is alive, so its index is enough to know it by.
#[derive(Default)]
pub struct Network {
    pub directed: bool,
    pub edges: Members,
    /// The members, by the index of the entity.
    nodes: Vec<Member>,
    /// The first of those, and the step between places, if the rest follow from that. So it is with entities that were
    /// spawned together, and it saves a search the cache misses of looking each up.
    regular: Option<(Member, u64)>,
    /// Outwards, and if it is directed, inwards.
    ways: [Adjacency; 2],
}

impl Network {
    /// Takes the ends of each of its edges. It fails with those of one that is there twice.
    pub fn link(&mut self, ends: &[[u64; 2]]) -> Result<(), [u64; 2]> {
        let nodes = ends.as_flattened().iter().map(|&key| number(key) + 1).max().unwrap_or(0);
        let out = ends.iter().zip(0..).map(|(&[from, to], edge)| (from, to, edge));
        self.ways = match self.directed {
            true => [
                Adjacency::new(nodes, out.clone()),
                Adjacency::new(nodes, out.map(|(from, to, edge)| (to, from, edge))),
            ],
            false => {
                let both = out.flat_map(|(from, to, edge)| [(from, to, edge), (to, from, edge)]);
                [Adjacency::new(nodes, both), Adjacency::default()]
            }
        };
        let (Adjacency { starts, others, edges, .. }, mut seen) =
            (&self.ways[0], vec![NONE; nodes]);
        for (run, node) in starts.windows(2).zip(0..) {
            for at in run[0] as usize..run[1] as usize {
                if std::mem::replace(&mut seen[others[at] as usize], node) == node {
                    return Err(ends[edges[at] as usize]);
                }
            }
        }
        Ok(())
    }

    pub fn seat(&mut self, members: &Members) {
        self.nodes.clear();
        self.regular = None;
        self.nodes.resize(self.ways[0].starts.len().saturating_sub(1), Member::default());
        members.all.iter().for_each(|&member| self.set_node(member.key, member));
        let start =
            self.ways.iter().flat_map(|way| way.starts.iter().position(|&start| start > 0)).min();
        if let Some(all @ [first, second, ..]) = start.and_then(|start| self.nodes.get(start - 1..))
        {
            let step = second.place.wrapping_sub(first.place);
            let follows = |(node, at): (&Member, u64)| {
                first.key != 0
                    && node.key == first.key + at
                    && node.place == first.place.wrapping_add(at.wrapping_mul(step))
            };
            self.regular = all.iter().zip(0..).all(follows).then_some((*first, step));
        }
    }

    pub fn set_node(&mut self, key: u64, member: Member) {
        if let Some(node) = self.nodes.get_mut(number(key)).filter(|_| !is_newborn(key)) {
            (*node, self.regular) = (member, None);
        }
    }

    fn way(&self, inwards: bool) -> &Adjacency {
        &self.ways[usize::from(inwards && self.directed)]
    }

    /// Each member that an edge joins to an entity, with that edge.
    #[inline]
    pub fn edges_of<'a>(
        &'a self,
        members: &'a Members,
        key: u64,
        inwards: bool,
    ) -> impl Iterator<Item = (Member, Member)> + 'a {
        let (others, edges) = self.way(inwards).of(key);
        let old = (others.iter().zip(edges))
            .map(|(&other, &edge)| (self.nodes[other as usize], self.edges.all[edge as usize]));
        let new = (self.way(inwards).added(key).iter())
            .map(|&(other, edge)| (members.get(other).unwrap_or_default(), self.edges.all[edge]));
        old.chain(new).filter(|(other, edge)| other.key != 0 && edge.key != 0)
    }

    #[inline(always)]
    pub fn neighbours(
        &self,
        members: &Members,
        key: u64,
        inwards: bool,
        but: u64,
        found: &mut Found,
    ) {
        if self.edges.is_whole() {
            let (others, nodes) = (self.way(inwards).of(key).0.iter(), &self.nodes[..]);
            match self.regular {
                None => found.add_members(others.map(|&other| nodes[other as usize]), but),
                Some((first, step)) => {
                    let member = |at: u64| Member {
                        place: first.place.wrapping_add(at.wrapping_mul(step)),
                        key: first.key + at,
                    };
                    found.add_members(
                        others.map(|&other| member(u64::from(other - first.key as u32))),
                        but,
                    );
                }
            }
        } else {
            let others = self.edges_of(members, key, inwards).filter(|pair| pair.0.key != but);
            others.for_each(|(other, _)| found.add([other.place, other.key]));
        }
    }

    /// Where the search of an entity's edges starts, and with `deep` where it goes on.
    #[inline(always)]
    pub fn address(&self, key: u64, deep: bool) -> *const u32 {
        let Adjacency { starts, others, .. } = &self.ways[0];
        match starts.get(number(key)) {
            Some(&start) if deep => others.as_ptr().wrapping_add(start as usize),
            _ => starts.as_ptr().wrapping_add(number(key)),
        }
    }

    /// The edge from one entity to another, which need not be members.
    pub fn between(&self, from: u64, to: u64) -> Option<Member> {
        let (others, edges) = self.ways[0].of(from);
        let old = (others.iter().zip(edges))
            .filter(|pair| *pair.0 == to as u32 && !is_newborn(to))
            .map(|pair| *pair.1 as usize);
        let new = self.ways[0].added(from).iter().filter(|pair| pair.0 == to).map(|pair| pair.1);
        old.chain(new).map(|slot| self.edges.all[slot]).find(|edge| edge.key != 0)
    }

    pub fn connect(&mut self, edge: Member, [from, to]: [u64; 2]) {
        let slot = self.edges.all.len();
        self.edges.add(edge);
        self.ways[0].added.entry(from).or_default().push((to, slot));
        self.ways[usize::from(self.directed)].added.entry(to).or_default().push((from, slot));
    }
}
