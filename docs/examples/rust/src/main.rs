//! Diffie-Hellman on P-256. Needs, in this folder: ecgen --curve p256 --bindings rust

use p256::{Point, Scalar};
use std::{fs::File, io::Read};

fn random_scalar() -> std::io::Result<Scalar> {
    let mut bytes = [0; 2 * Scalar::BYTES];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(Scalar::from_wide_bytes(&bytes))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (alice, bob) = (random_scalar()?, random_scalar()?);
    let sent = (Point::generator() * alice).compress().ok_or("the secret is zero")?;
    let received = Point::decompress(&sent).ok_or("not a point of the group")?;
    assert_eq!(received * bob, Point::generator() * bob * alice);
    println!("agreed on the {} path", p256::backend());
    Ok(())
}
