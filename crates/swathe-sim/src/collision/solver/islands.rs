//! Groups of bodies that touch one another. A group sleeps and wakes as one.

#[derive(Default)]
pub struct Islands {
    parents: Vec<u32>,
}

impl Islands {
    pub fn clear(&mut self, bodies: usize) {
        self.parents.clear();
        self.parents.extend(0..bodies as u32);
    }

    /// The body that stands for a body's island.
    #[inline]
    pub fn of(&mut self, mut body: u32) -> usize {
        while self.parents[body as usize] != body {
            let grandparent = self.parents[self.parents[body as usize] as usize];
            (self.parents[body as usize], body) = (grandparent, grandparent);
        }
        body as usize
    }

    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.of(a), self.of(b));
        self.parents[a.max(b)] = a.min(b) as u32;
    }
}
