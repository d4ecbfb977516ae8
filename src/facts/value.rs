//! The values that facts give and rules compute with. Both back ends use these.

use std::marker::PhantomData;

pub(crate) use spirule_compiler::ir::ABSENT;

use crate::binary::{Id, string_bytes};

/// A row, a record, or something opaque such as an applied decoration. 0 is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(pub u32);

/// A value that fits in a number.
pub(crate) trait Scalar: Copy {
    /// What [`Scalar::raw`] gives for the absent value.
    const ABSENT: i64;
    /// Whether it can need more than one word.
    const WIDE: bool = false;

    fn raw(self) -> i64;
    fn from_raw(raw: i64) -> Self;

    #[inline(always)]
    fn is_there(self) -> bool {
        self.raw() != Self::ABSENT
    }
}

impl Scalar for i64 {
    const ABSENT: i64 = ABSENT;
    const WIDE: bool = true;

    #[inline(always)]
    fn raw(self) -> i64 {
        self
    }

    #[inline(always)]
    fn from_raw(raw: i64) -> Self {
        raw
    }
}

impl Scalar for bool {
    const ABSENT: i64 = ABSENT;

    #[inline(always)]
    fn raw(self) -> i64 {
        self.into()
    }

    #[inline(always)]
    fn from_raw(raw: i64) -> Self {
        raw > 0
    }
}

macro_rules! one_word_scalars {
    ($($name:ident),*) => {$(
        impl Scalar for $name {
            const ABSENT: i64 = 0;

            #[inline(always)]
            fn raw(self) -> i64 {
                self.0.into()
            }

            #[inline(always)]
            fn from_raw(raw: i64) -> Self {
                Self(raw as u32)
            }
        }
    )*};
}
one_word_scalars!(Id, Handle);

/// A number for rules, or absent.
#[inline(always)]
pub(crate) fn int(value: Option<impl Into<i64>>) -> i64 {
    value.map_or(ABSENT, Into::into)
}

/// A view of words as elements: ids, numbers, or the bytes of a text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct List<'f> {
    /// From the first element to the last.
    words: &'f [u32],
    /// Words from one element to the next.
    stride: u16,
    /// Whether an element has a second word for its high bits.
    wide: bool,
}

impl<'f> List<'f> {
    pub const EMPTY: Self = Self { words: &[], stride: 1, wide: false };

    /// One element for each word.
    #[inline(always)]
    pub fn of(words: &'f [u32]) -> Self {
        Self { words, stride: 1, wide: false }
    }

    #[inline(always)]
    pub fn strided(words: &'f [u32], stride: usize, wide: bool) -> Self {
        Self { words, stride: stride as u16, wide }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        match self.stride {
            1 => self.words.len(),
            2 => (self.words.len() + usize::from(!self.wide)) / 2,
            stride => (self.words.len() + usize::from(stride) - 1 - usize::from(self.wide)) / usize::from(stride),
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.words.len() <= usize::from(self.wide)
    }

    pub fn is_wide(self) -> bool {
        self.wide
    }

    /// The elements, if each is one word and they lie side by side.
    #[inline(always)]
    pub fn plain_words(self) -> Option<&'f [u32]> {
        (self.stride == 1).then_some(self.words)
    }

    /// The words that the elements are spread over.
    pub fn words(self) -> &'f [u32] {
        self.words
    }

    /// The same for two lists only if they view the same words in the same way.
    pub fn identity(self) -> (usize, u32, u16) {
        (self.words.as_ptr().addr(), self.words.len() as u32, self.stride)
    }

    pub fn bytes(self) -> &'f [u8] {
        string_bytes(self.words)
    }

    /// The element that starts at a word, if all of it is there.
    #[inline(always)]
    fn starting_at<T: Scalar>(self, word: usize) -> Option<T> {
        let low = i64::from(*self.words.get(word)?);
        let high = if T::WIDE && self.wide { i64::from(*self.words.get(word + 1)?) } else { 0 };
        Some(T::from_raw(high << 32 | low))
    }

    /// The element at a position, or absent.
    #[inline(always)]
    pub fn at<T: Scalar>(self, position: i64) -> T {
        let word = u32::try_from(position).ok().map(|position| position as usize * usize::from(self.stride));
        word.and_then(|word| self.starting_at(word)).unwrap_or(T::from_raw(T::ABSENT))
    }

    /// The elements from `start` up to `end`, as far as there are any.
    #[inline]
    pub fn slice(self, start: usize, end: usize) -> Self {
        let word = |position: usize| position.saturating_mul(self.stride.into()).min(self.words.len());
        Self { words: &self.words[word(start).min(word(end))..word(end)], ..self }
    }

    /// Every element as a number, absent ones too.
    #[inline]
    pub fn raw(self) -> impl DoubleEndedIterator<Item = i64> + ExactSizeIterator + use<'f> {
        (0..self.len()).map(move |position| self.at(position as i64))
    }

    /// Every element with its position. A loop that skips the absent ones itself compiles to less than one over
    /// [`List::entries`].
    #[inline(always)]
    pub fn places<T: Scalar>(self) -> Places<'f, T> {
        Places { list: self, word: 0, position: 0, element: PhantomData }
    }

    /// The elements that are present, with their positions.
    #[inline(always)]
    pub fn entries<T: Scalar>(self) -> impl Iterator<Item = (i64, T)> + use<'f, T> {
        self.places::<T>().filter(|(_, element)| element.is_there())
    }
}

pub(crate) struct Places<'f, T> {
    list: List<'f>,
    word: usize,
    position: i64,
    element: PhantomData<T>,
}

impl<T: Scalar> Iterator for Places<'_, T> {
    type Item = (i64, T);

    #[inline(always)]
    fn next(&mut self) -> Option<(i64, T)> {
        let element = self.list.starting_at(self.word)?;
        (self.word, self.position) = (self.word + usize::from(self.list.stride), self.position + 1);
        Some((self.position - 1, element))
    }
}
