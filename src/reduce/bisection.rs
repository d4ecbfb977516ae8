//! The order in which one pass's sites are tried.

use std::rc::Rc;

use super::Site;

/// Splits groups of sites until each is taken or stands alone. With one site that matters among `n`, it takes about
/// `log2(n) + 2` tests: once a group fails and its first half is taken, its second half gives the very candidate that
/// failed, which is not tested again.
#[derive(Clone)]
pub(super) struct Bisection {
    taken: Vec<Site>,
    /// Groups to try, the next one last.
    groups: Vec<Rc<[Site]>>,
    /// How many sites were refused alone.
    refused: usize,
    /// The next group is all the others joined, so it needs no splitting.
    joined: bool,
}

impl Bisection {
    pub fn new(sites: Vec<Site>) -> Self {
        let groups = if sites.is_empty() { Vec::new() } else { vec![sites.into()] };
        Self { taken: Vec::new(), groups, refused: 0, joined: false }
    }

    /// The sites that are in the best module so far.
    pub fn taken(&self) -> &[Site] {
        &self.taken
    }

    /// The sites to try on top of them.
    pub fn group(&self) -> Option<Rc<[Site]>> {
        self.groups.last().cloned()
    }

    pub fn take(&mut self) {
        self.taken.extend(self.groups.pop().iter().flat_map(|group| group.iter()));
        if std::mem::take(&mut self.joined) {
            self.groups.clear();
        }
    }

    pub fn refuse(&mut self) {
        let Some(group) = self.groups.pop() else { return };
        if std::mem::take(&mut self.joined) {
            return;
        }
        if group.len() > 1 {
            let (first, second) = group.split_at(group.len() / 2);
            return self.groups.extend([second.into(), first.into()]);
        }
        // That site may have been the last one that matters. The more there were, the less often this is worth a test.
        self.refused += 1;
        if self.refused.is_power_of_two() && self.groups.len() > 1 {
            self.groups.push(self.groups.iter().rev().flat_map(|group| group.iter().copied()).collect());
            self.joined = true;
        }
    }

    /// Replaces the group with its part that keeps the module valid. The rest waits, since it may be valid without
    /// that part.
    pub fn narrow(&mut self, valid: Vec<Site>, rest: Vec<Site>) {
        self.groups.pop();
        if valid.is_empty() {
            self.joined = false;
            return;
        }
        if !self.joined && !rest.is_empty() {
            self.groups.push(rest.into());
        }
        self.groups.push(valid.into());
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// Gives the sites that stay, and the number of distinct candidates.
    fn search(count: usize, needed: &[usize]) -> (Vec<usize>, usize) {
        let mut bisection = Bisection::new((0..count).map(Site::at).collect());
        let mut candidates = HashSet::new();
        while let Some(group) = bisection.group() {
            let all: Vec<_> = bisection.taken().iter().chain(group.iter()).map(|site| site.instruction).collect();
            match all.iter().any(|site| needed.contains(site)) {
                true => bisection.refuse(),
                false => bisection.take(),
            }
            candidates.insert(all);
        }
        ((0..count).filter(|&site| !bisection.taken().contains(&Site::at(site))).collect(), candidates.len())
    }

    #[test]
    fn one_site_among_256_takes_ten_tests() {
        for needed in 0..256 {
            let (left, tests) = search(256, &[needed]);
            assert_eq!(left, [needed]);
            assert!(tests <= 10, "{tests} tests for site {needed}");
        }
    }

    #[test]
    fn only_needed_sites_stay() {
        for needed in [vec![], vec![0, 99], vec![3, 4, 5, 50, 77], (0..100).collect()] {
            assert_eq!(search(100, &needed).0, needed);
        }
    }
}
