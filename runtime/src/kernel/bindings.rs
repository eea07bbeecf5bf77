//! Sorts a launch's buffers into groups, and in bound mode fits the groups to the device's bindings.

use std::cmp::Reverse;
use std::sync::Arc;

use clvk_compiler_bridge::{Addressing, BufferSource, BufferVariant, Extent, flat};
use smallvec::SmallVec;

use crate::memory::Pool;
use crate::vulkan::{Descriptor, MemoryClass, Span};
use crate::{Buffer, Capabilities, ErrorKind, Result};

/// Between buffers whose addresses last for one launch.
const FLAT_GAP: u64 = flat::PAGE as u64;
/// Every Vulkan device can allocate this much at once.
pub(super) const LARGEST_STAND_IN: u64 = 1 << 30;

/// A buffer that a launch can reach.
#[derive(Clone)]
pub(crate) struct Pointer {
    pub buffer: Arc<Buffer>,
    pub writes: bool,
    pub(super) source: BufferSource,
    offset: usize,
    pub(super) group: usize,
    /// Where the buffer starts in its group's block.
    position: u64,
}

/// One range of one block.
#[derive(Clone, Copy)]
struct Group {
    start: Span,
    end: u64,
}

/// Part of a buffer that is copied to a shared binding for a launch, and back if the launch writes it.
#[derive(Clone)]
pub(crate) struct Staged {
    pub buffer: Arc<Buffer>,
    pub offset: usize,
    pub stand_in: Arc<Buffer>,
    pub stand_in_offset: usize,
    pub bytes: usize,
    pub writes: bool,
}

#[derive(Clone)]
pub(crate) struct Bindings {
    pub device: &'static Capabilities,
    pub pointers: Vec<Pointer>,
    groups: Vec<Group>,
    /// Pointers into no known buffer, which share a group of their own.
    addresses: Vec<(BufferSource, u64)>,
    pub staged: Vec<Staged>,
    /// Some binding or address covers memory that is not the launch's.
    pub covers_others: bool,
    /// The shader reaches the buffers through bindings.
    pub is_bound: bool,
    /// As [`KernelUsage::shares_addresses`](clvk_compiler_bridge::KernelUsage::shares_addresses).
    pub shares_addresses: bool,
    /// How many bindings the buffers may take.
    pub room: u32,
}

impl Group {
    fn bytes(self) -> u64 {
        self.end - self.start.offset
    }

    fn overlaps(self, other: Self) -> bool {
        self.start.shares_block(other.start) && self.start.offset < other.end && other.start.offset < self.end
    }

    fn joined(self, other: Self) -> Self {
        let start = if self.start.offset < other.start.offset { self.start } else { other.start };
        Self { start, end: self.end.max(other.end) }
    }
}

impl Bindings {
    pub fn new(device: &'static Capabilities) -> Self {
        Self {
            device,
            pointers: Vec::new(),
            groups: Vec::new(),
            addresses: Vec::new(),
            staged: Vec::new(),
            covers_others: false,
            is_bound: false,
            shares_addresses: false,
            room: 0,
        }
    }

    /// Readies empty bindings for a launch.
    pub fn start(&mut self, device: &'static Capabilities) {
        (self.device, self.is_bound) = (device, device.target.addressing == Addressing::Bound);
    }

    /// Keeps the lists' room.
    pub fn clear(&mut self) {
        self.pointers.clear();
        self.groups.clear();
        self.addresses.clear();
        self.staged.clear();
        self.covers_others = false;
    }

    #[inline]
    pub fn add(&mut self, source: BufferSource, buffer: Arc<Buffer>, offset: usize, writes: bool) {
        let position = buffer.span.offset;
        let own = Group { start: buffer.span, end: position + buffer.size() as u64 };
        let mut group = self.groups.len();
        self.groups.push(own);
        self.pointers.push(Pointer { buffer, writes, source, offset, group, position });
        for earlier in (0..group).rev() {
            if self.groups[earlier].overlaps(own) {
                self.join(earlier, group);
                group = earlier;
            }
        }
    }

    pub fn add_address(&mut self, source: BufferSource, address: u64) {
        self.addresses.push((source, address));
        self.covers_others = true;
    }

    fn join(&mut self, first: usize, second: usize) {
        self.groups[first] = self.groups[first].joined(self.groups[second]);
        self.renumber(second, first);
    }

    /// Removes a group, whose pointers go to an earlier one.
    fn renumber(&mut self, removed: usize, heir: usize) {
        self.groups.remove(removed);
        for pointer in &mut self.pointers {
            pointer.group =
                if pointer.group == removed { heir } else { pointer.group - usize::from(pointer.group > removed) };
        }
    }

    /// Binds the buffers although they have addresses, if each can have a binding to itself and `spare` are left over.
    /// Says whether it did.
    pub fn bind(&mut self, spare: usize) -> bool {
        self.is_bound = self.addresses.is_empty()
            && self.groups.len() == self.pointers.len()
            && self.groups.len() + spare <= self.room as usize
            && self.pointers.iter().all(|it| {
                it.offset == 0 && it.buffer.is_aligned() && it.buffer.size() as u64 <= self.device.max_storage_range
            });
        self.is_bound
    }

    /// How many bindings a group of this size takes.
    pub(super) fn parts(&self, bytes: u64) -> u64 {
        ((bytes - 1) >> self.device.max_storage_range.ilog2()) + 1
    }

    fn shortage(&self) -> u64 {
        let needed: u64 = self.groups.iter().map(|group| self.parts(group.bytes())).sum();
        needed.saturating_sub(self.room.into())
    }

    /// Says whether the device has bindings enough for the groups as they are.
    #[inline]
    pub fn fit_directly(&mut self) -> bool {
        !self.is_bound || {
            self.spread_writes();
            self.shortage() == 0
        }
    }

    /// Whether the launch reaches the buffers where they are, and nothing else.
    pub fn is_direct(&self) -> bool {
        !self.covers_others && self.staged.is_empty()
    }

    pub fn fit(&mut self, pool: &Arc<Pool>) -> Result<()> {
        if self.fit_directly() {
            return Ok(());
        }
        let apart = (self.pointers.clone(), self.groups.clone());
        self.covers_others = self.share_blocks();
        if !self.covers_others {
            (self.pointers, self.groups) = apart;
            while self.shortage() > 0 {
                self.stage_smallest(pool)?;
            }
        }
        Ok(())
    }

    /// To Vulkan, a shader that writes through a binding writes all of its range.
    pub(super) fn spread_writes(&mut self) {
        if self.groups.len() < self.pointers.len() {
            let written: SmallVec<[_; 8]> = self.pointers.iter().filter(|it| it.writes).map(|it| it.group).collect();
            self.pointers.iter_mut().for_each(|pointer| pointer.writes = written.contains(&pointer.group));
        }
    }

    /// Lets groups that lie in one block share its binding. Says whether that was enough.
    fn share_blocks(&mut self) -> bool {
        while self.shortage() > 0 {
            let mut pairs =
                (0..self.groups.len()).rev().flat_map(|second| (0..second).rev().map(move |first| (first, second)));
            let can_share = |&(first, second): &(usize, usize)| {
                let (first, second) = (self.groups[first], self.groups[second]);
                first.start.shares_block(second.start) && first.joined(second).bytes() <= self.device.max_storage_range
            };
            let Some((first, second)) = pairs.find(can_share) else { return false };
            self.join(first, second);
        }
        true
    }

    /// Copies the smallest groups into one new buffer, which may span bindings.
    fn stage_smallest(&mut self, pool: &Arc<Pool>) -> Result<()> {
        let padded = |group: Group| group.bytes().next_multiple_of(self.device.buffer_alignment.into());
        let is_stand_in = |group: Group| self.staged.iter().any(|it| it.stand_in.span == group.start);
        let mut chosen: Vec<_> = (0..self.groups.len()).filter(|&index| !is_stand_in(self.groups[index])).collect();
        tiny_sort::stable::sort_by_key(&mut chosen, |&index| self.groups[index].bytes());
        let total = |chosen: &[usize]| chosen.iter().map(|&index| padded(self.groups[index])).sum::<u64>();
        let saved = |count: usize| {
            let apart: u64 = chosen[..count].iter().map(|&index| self.parts(self.groups[index].bytes())).sum();
            (apart - self.parts(total(&chosen[..count]))).min(self.shortage())
        };
        let counts = (1..=chosen.len()).take_while(|&count| total(&chosen[..count]) <= LARGEST_STAND_IN);
        let count = counts.filter(|&count| saved(count) > 0).min_by_key(|&count| Reverse(saved(count)));
        chosen.truncate(count.unwrap_or(0));
        if chosen.is_empty() {
            let (count, bytes) = (self.room, self.device.max_storage_range);
            let message = format!("the kernel's buffers do not fit the device's {count} bindings of {bytes} bytes");
            return Err(ErrorKind::OutOfResources.because(message));
        }
        tiny_sort::unstable::sort(&mut chosen);
        self.stage(pool, chosen, self.device.buffer_alignment.into())
    }

    /// Makes one group of these, in a new buffer where each starts at the next multiple of `align`.
    pub(super) fn stage(&mut self, pool: &Arc<Pool>, mut chosen: Vec<usize>, align: u64) -> Result<()> {
        let padded = |group: Group| group.bytes().next_multiple_of(align);
        let total: u64 = chosen.iter().map(|&index| padded(self.groups[index])).sum();
        let stand_in = Buffer::internal(pool, MemoryClass::Device, total as usize)?;
        let mut next = 0;
        for &index in &chosen {
            let group = self.groups[index];
            let mut members = self.pointers.iter_mut().filter(|pointer| pointer.group == index).peekable();
            let buffer = members.peek().expect("a group has a pointer").buffer.root().clone();
            let mut writes = false;
            for pointer in members {
                pointer.position = pointer.position - group.start.offset + stand_in.span.offset + next;
                writes |= pointer.writes;
            }
            let (offset, bytes) = ((group.start.offset - buffer.span.offset) as usize, group.bytes() as usize);
            let stand_in_offset = next as usize;
            self.staged.push(Staged { buffer, offset, stand_in: stand_in.clone(), stand_in_offset, bytes, writes });
            next += padded(group);
        }
        tiny_sort::unstable::sort(&mut chosen);
        self.groups[chosen[0]] = Group { start: stand_in.span, end: stand_in.span.offset + next };
        chosen[1..].iter().rev().for_each(|&index| self.renumber(index, chosen[0]));
        Ok(())
    }

    pub fn variants(&self) -> impl Iterator<Item = (BufferSource, BufferVariant)> {
        let unknown = self.addresses.iter().map(|&(source, address)| {
            let (group, align) = (self.groups.len() as u32, 1 << address.trailing_zeros().min(4));
            (source, BufferVariant { group, align, has_offset: false, extent: Extent::Large })
        });
        self.known_variants().chain(unknown)
    }

    /// Those of the pointers into known buffers.
    #[inline]
    pub fn known_variants(&self) -> impl Iterator<Item = (BufferSource, BufferVariant)> {
        self.pointers.iter().map(|pointer| {
            let parts = if self.is_bound { self.parts(self.groups[pointer.group].bytes()) as u8 } else { 1 };
            let extent = match self.is_bound {
                true if parts > 1 => Extent::Spanning { parts, part_bits: self.device.max_storage_range.ilog2() as u8 },
                false if pointer.buffer.root().size() as u64 > Extent::SMALL_BYTES => Extent::Large,
                _ => Extent::Small,
            };
            let variant = BufferVariant {
                group: pointer.group as u32,
                align: 1 << (pointer.buffer.span.offset + pointer.offset as u64).trailing_zeros().min(4),
                has_offset: if self.is_bound { self.offset_in_group(pointer) != 0 } else { pointer.offset != 0 },
                extent,
            };
            (pointer.source, variant)
        })
    }

    pub(super) fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// The size of the largest group of buffers, in bytes.
    pub fn largest_group(&self) -> u64 {
        self.groups.iter().map(|group| group.bytes()).max().unwrap_or(0)
    }

    pub fn descriptor(&self, group: u32, part: u8) -> Descriptor {
        let group = self.groups[group as usize];
        let skipped = u64::from(part) * self.device.max_storage_range;
        let bytes = (group.bytes() - skipped).next_multiple_of(16).min(self.device.max_storage_range);
        Descriptor::storage(group.start.advanced(skipped), bytes)
    }

    fn pointer(&self, source: BufferSource) -> Option<&Pointer> {
        self.pointers.iter().find(|pointer| pointer.source == source)
    }

    fn offset_in_group(&self, pointer: &Pointer) -> u64 {
        pointer.position + pointer.offset as u64 - self.groups[pointer.group].start.offset
    }

    pub fn offset(&self, source: BufferSource) -> u32 {
        self.pointer(source).map_or(0, |pointer| self.offset_in_group(pointer) as u32)
    }

    pub fn size(&self, source: BufferSource) -> u32 {
        let bytes = self.pointer(source).map_or(0, |pointer| pointer.buffer.size().saturating_sub(pointer.offset));
        bytes.try_into().unwrap_or(u32::MAX)
    }

    #[inline]
    pub fn address(&self, source: BufferSource) -> Result<u64> {
        let Some(pointer) = self.pointer(source) else {
            return Ok(self.addresses.iter().find(|it| it.0 == source).map_or(0, |it| it.1));
        };
        Ok(pointer.buffer.device_address().map_or_else(|| self.flat_address(pointer), Ok)? + pointer.offset as u64)
    }

    #[inline(never)]
    pub(super) fn flat_address(&self, Pointer { buffer, source, .. }: &Pointer) -> Result<u64> {
        if self.shares_addresses || *source == BufferSource::ProgramData {
            return buffer.lasting_address(1);
        }
        Ok(self.passing_address(buffer.root())? + buffer.offset_in_root() as u64)
    }

    /// An address for this launch alone. The roots follow one another, and keep clear of the program's variables.
    fn passing_address(&self, wanted: &Arc<Buffer>) -> Result<u64> {
        let room = |buffer: &Buffer| (buffer.size() as u64).next_multiple_of(FLAT_GAP) + FLAT_GAP;
        let data = match self.pointer(BufferSource::ProgramData) {
            Some(data) => data.buffer.lasting_address(1).map(|start| start..start + room(&data.buffer))?,
            None => 0..0,
        };
        let mut placed = SmallVec::<[&Arc<Buffer>; 8]>::new();
        let mut next = u64::from(flat::BUFFERS);
        for root in self.pointers.iter().map(|it| it.buffer.root()) {
            if placed.iter().any(|it| Arc::ptr_eq(it, root)) {
                continue;
            }
            if next < data.end && data.start < next + room(root) {
                next = data.end;
            }
            if Arc::ptr_eq(root, wanted) {
                break;
            }
            placed.push(root);
            next += room(root);
        }
        if next + room(wanted) > u64::from(flat::BUFFERS) + flat::BUFFER_BYTES {
            return Err(ErrorKind::OutOfResources.because("the kernel's buffers do not fit a 32-bit address space"));
        }
        Ok(next)
    }
}
