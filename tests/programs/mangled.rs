// Spends its time in one method.
mod geometry {
    pub struct Mesh;

    impl Mesh {
        #[inline(never)]
        pub fn refine(&self, mut count: u64) -> u64 {
            let mut value = 1u64;
            while count > 0 {
                value = (value ^ (value >> 31)).wrapping_mul(2654435761);
                count -= 1;
            }
            value
        }
    }
}

fn main() {
    let count = 150_000_000 * std::env::args().count() as u64;
    println!("{}", geometry::Mesh.refine(count));
}
