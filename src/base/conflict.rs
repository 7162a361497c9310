//! Files in which git has marked a merge conflict.

/// Our side and their side of a text in which git has marked conflicts.
pub fn sides(text: &str) -> Option<[String; 2]> {
    let (mut sides, mut takes, mut has_conflict) = ([String::new(), String::new()], [true, true], false);
    for line in text.split_inclusive('\n') {
        match (line.trim_end().split(' ').next(), takes) {
            (Some("<<<<<<<"), [true, true]) => (takes, has_conflict) = ([true, false], true),
            (Some("|||||||"), [true, false]) => takes = [false, false],
            (Some("======="), [_, false]) => takes = [false, true],
            (Some(">>>>>>>"), [false, true]) => takes = [true, true],
            _ => sides.iter_mut().zip(takes).filter(|(_, takes)| *takes).for_each(|(side, _)| side.push_str(line)),
        }
    }
    (has_conflict && takes == [true, true]).then_some(sides)
}
