//! Comparing and searching, a word at a time.

pub(crate) const WORD: usize = size_of::<u64>();
const ONES: u64 = u64::MAX / 255;

/// Sets the top bit of the lowest byte that is under `limit`, and of none below it.
pub(crate) fn under(limit: u8, word: u64) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

/// The same for the lowest byte that is `byte`.
pub(crate) fn equal(byte: u8, word: u64) -> u64 {
    under(1, word ^ (ONES * u64::from(byte)))
}

fn xor((a, b): (&[u8; WORD], &[u8; WORD])) -> u64 {
    u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b)
}

/// How many bytes the two start with alike.
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let (a_words, b_words) = (a.as_chunks().0, b.as_chunks().0);
    let blocks = a_words.as_chunks::<4>().0.iter().zip(b_words.as_chunks::<4>().0);
    let alike = blocks.take_while(|(a, b)| a.iter().zip(*b).fold(0, |all, it| all | xor(it)) == 0);
    let mut words = 4 * alike.count();
    for differing in a_words[words..].iter().zip(&b_words[words..]).map(xor) {
        if differing != 0 {
            return words * WORD + differing.trailing_zeros() as usize / 8;
        }
        words += 1;
    }
    let at = words * WORD;
    at + a[at..].iter().zip(&b[at..]).take_while(|(a, b)| a == b).count()
}

/// `a == b`, without the call to the C library, which costs more than a short text does.
pub fn are_equal(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    match a.last_chunk().zip(b.last_chunk()) {
        Some(ends) => {
            xor(ends) == 0 && a.as_chunks().0.iter().zip(b.as_chunks().0).all(|it| xor(it) == 0)
        }
        None => a.iter().zip(b).all(|(a, b)| a == b),
    }
}

pub(crate) fn contains(bytes: &[u8], byte: u8) -> bool {
    let has = |word: &[u8; WORD]| equal(byte, u64::from_le_bytes(*word)) != 0;
    match bytes.last_chunk() {
        Some(end) => has(end) || bytes.as_chunks().0.iter().any(has),
        None => bytes.contains(&byte),
    }
}

/// No fewer than there are commas and opening brackets, those in text too, and seldom many more.
#[inline(never)] // Its callers are built for size, and so without vectors.
pub fn most_separators(json: &[u8]) -> usize {
    let (words, rest) = json.as_chunks::<WORD>();
    let (blocks, last_words) = words.as_chunks::<16>();
    let marks = |word: &[u8; WORD]| {
        let word = u64::from_le_bytes(*word);
        // The two brackets differ in one bit.
        (equal(b',', word) | equal(b'{', word | (ONES * u64::from(b'{' ^ b'[')))) >> 7
    };
    // The top byte of the product is the sum of all eight.
    let count =
        |words: &[_]| (words.iter().map(marks).sum::<u64>().wrapping_mul(ONES) >> 56) as usize;
    blocks.iter().map(|block| count(block)).sum::<usize>() + count(last_words) + rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_separator_goes_uncounted() {
        let bytes = *b",[{-Zza\0";
        for number in 0..bytes.len().pow(6) {
            let byte = |place: u32| bytes[number / bytes.len().pow(place % 6) % bytes.len()];
            let json: Vec<u8> = (0..if number % 64 == 0 { 300 } else { 9 }).map(byte).collect();
            let separators = json.iter().filter(|byte| b",[{".contains(byte)).count();
            assert!(most_separators(&json) >= separators, "{json:?}");
        }
        assert_eq!(most_separators(br#"{"a":[1,2],"b":"some text here"}"#), 4);
    }

    #[test]
    fn a_difference_is_found_in_any_place() {
        let text = [7; 90];
        for len in 0..text.len() {
            let mut other = text;
            other[len] = 6;
            assert_eq!(
                (common_prefix(&text, &other), common_prefix(&text, &text[..len])),
                (len, len)
            );
            for end in 0..text.len() {
                assert_eq!(are_equal(&text[..end], &other[..end]), end <= len);
                assert_eq!(are_equal(&text[..end], &text[..len]), end == len);
                assert_eq!(contains(&other[..end], 6), end > len);
            }
        }
    }
}
