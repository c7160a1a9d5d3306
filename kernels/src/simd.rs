//! The SIMD operations that the kernels use, on vectors of sixteen lanes. Each instruction set implements [`Simd`], so
//! that a kernel is written only once.

pub const LANES: usize = 16;

pub type Floats = [f32; LANES];
pub type Ints = [i32; LANES];

/// A value of an implementing type proves that the processor has its instructions.
pub trait Simd: Copy + Send + Sync {
    type F: Copy;
    type I: Copy;

    /// The largest unsigned byte that [`Self::dot`] may be given.
    const MAX_BYTE: i32;
    /// The unsigned byte that stands for zero.
    const ZERO_BYTE: i32 = (Self::MAX_BYTE + 1) / 2;
    /// Whether the sums of a whole tile of a matrix product, 6 rows by 64 columns, fit in the registers.
    const HOLDS_A_TILE: bool;

    /// Runs `work` with the instructions enabled. All that it calls must be `#[inline(always)]`.
    fn enable<T>(self, work: impl FnOnce() -> T) -> T;

    fn splat(self, value: f32) -> Self::F;
    fn load(self, from: &Floats) -> Self::F;
    fn floats(self, v: Self::F) -> Floats;
    fn add(self, a: Self::F, b: Self::F) -> Self::F;
    fn sub(self, a: Self::F, b: Self::F) -> Self::F;
    fn mul(self, a: Self::F, b: Self::F) -> Self::F;
    fn div(self, a: Self::F, b: Self::F) -> Self::F;
    fn max(self, a: Self::F, b: Self::F) -> Self::F;
    fn min(self, a: Self::F, b: Self::F) -> Self::F;
    /// `a × b + c`.
    fn mul_add(self, a: Self::F, b: Self::F, c: Self::F) -> Self::F;
    fn abs(self, v: Self::F) -> Self::F;
    /// `v - ⌊v⌋`.
    fn fraction(self, v: Self::F) -> Self::F;
    /// `v × 2^⌊power⌋`, for a `power` under 127.
    fn scale(self, v: Self::F, power: Self::F) -> Self::F;
    /// Gives lane `i` the value of lane `i ^ DISTANCE`, for a distance of 1, 2, 4 or 8.
    fn swap<const DISTANCE: usize>(self, v: Self::F) -> Self::F;
    /// Rounds each lane, which is from 0 to 255, to a byte.
    fn bytes(self, v: Self::F) -> [u8; LANES];

    fn splat_int(self, value: i32) -> Self::I;
    fn load_int(self, from: &Ints) -> Self::I;
    fn to_float(self, v: Self::I) -> Self::F;
    /// Adds to each lane of `sum` the four products of its `unsigned` and `signed` bytes.
    fn dot(self, sum: Self::I, unsigned: Self::I, signed: Self::I) -> Self::I;

    /// Prefetches the cache line at `address`, which need not be valid.
    fn prefetch<T>(self, address: *const T);

    #[inline(always)]
    fn sum_lanes(self, v: Self::F) -> f32 {
        let v = self.add(v, self.swap::<8>(v));
        let v = self.add(v, self.swap::<4>(v));
        let v = self.add(v, self.swap::<2>(v));
        self.floats(self.add(v, self.swap::<1>(v)))[0]
    }

    #[inline(always)]
    fn max_lane(self, v: Self::F) -> f32 {
        let v = self.max(v, self.swap::<8>(v));
        let v = self.max(v, self.swap::<4>(v));
        let v = self.max(v, self.swap::<2>(v));
        self.floats(self.max(v, self.swap::<1>(v)))[0]
    }

    /// `2^v` to one part in 10,000, for a finite `v` under 127.
    #[inline(always)]
    fn exp2(self, v: Self::F) -> Self::F {
        let x = self.fraction(v);
        // A minimax cubic for 2^x between 0 and 1.
        let cubic = self.mul_add(x, self.splat(0.078_024_52), self.splat(0.226_067_16));
        let cubic = self.mul_add(x, cubic, self.splat(0.695_833_54));
        self.scale(self.mul_add(x, cubic, self.splat(0.999_925_2)), v)
    }
}
