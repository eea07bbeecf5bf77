"""Hashes a password in the form that each of hashcat's modes reads."""

import base64
import hashlib
import hmac
import zlib
from collections.abc import Callable

from Crypto.Cipher import AES, ARC4
from Crypto.Hash import MD4, RIPEMD160, keccak
from Crypto.Protocol.KDF import bcrypt
from passlib import hash as schemes

Hasher = Callable[[bytes], str]

SALT = b"3141592653589793"
ROUNDS = 100


def wide(password: bytes) -> bytes:
    return password.decode().encode("utf-16-le")


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def plain(name: str) -> Hasher:
    return lambda password: hashlib.new(name, password).hexdigest()


def salted(name: str, template: bytes) -> Hasher:
    return lambda password: f"{plain(name)(template % {b'pass': password, b'salt': SALT})}:{SALT.decode()}"


def keyed(name: str) -> Hasher:
    return lambda password: f"{hmac.new(password, SALT, name).hexdigest()}:{SALT.decode()}"


def pbkdf2(name: str) -> Hasher:
    return lambda password: f"{name}:{ROUNDS}:{b64(SALT)}:{b64(hashlib.pbkdf2_hmac(name, password, SALT, ROUNDS))}"


def scheme(name: str, **settings: int | bool) -> Hasher:
    return lambda password: str(getattr(schemes, name).using(**settings).hash(password))


def scrypt(password: bytes) -> str:
    return f"SCRYPT:1024:1:1:{b64(SALT)}:{b64(hashlib.scrypt(password, salt=SALT, n=1024, r=1, p=1, dklen=32))}"


def json_web_token(password: bytes) -> str:
    def part(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    signed = part(b'{"alg":"HS256"}') + b"." + part(b'{"id":1}')
    return (signed + b"." + part(hmac.digest(password, signed, "sha256"))).decode()


def wpa(password: bytes) -> str:
    station, client, network = bytes(range(6)), bytes(range(6, 12)), b"network"
    key = hashlib.pbkdf2_hmac("sha1", password, network, 4096, 32)
    identifier = hmac.digest(key, b"PMK Name" + station + client, "sha1")[:16]
    return f"WPA*01*{identifier.hex()}*{station.hex()}*{client.hex()}*{network.hex()}***"


def winzip(password: bytes) -> str:
    keys = hashlib.pbkdf2_hmac("sha1", password, SALT[:8], 1000, 34)
    code = hmac.digest(keys[16:32], b"", "sha1")[:10]
    return f"$zip2$*0*1*0*{SALT[:8].hex()}*{keys[32:].hex()}*0**{code.hex()}*$/zip2$"


def rar5(password: bytes) -> str:
    key = hashlib.pbkdf2_hmac("sha256", password, SALT, 2**10 + 32)
    check = bytes(key[at] ^ key[at + 8] ^ key[at + 16] ^ key[at + 24] for at in range(8))
    return f"$rar5$16${SALT.hex()}$10${'00' * 16}$8${check.hex()}"


def seven_zip(password: bytes) -> str:
    key = hashlib.sha256(b"".join(wide(password) + count.to_bytes(8, "little") for count in range(2**10))).digest()
    content = b"a file's content"
    encrypted = AES.new(key, AES.MODE_CBC, SALT).encrypt(content)
    return f"$7z$0$10$0$$16${SALT.hex()}${zlib.crc32(content)}$16$16${encrypted.hex()}"


def office_2007(password: bytes) -> str:
    digest = hashlib.sha1(SALT + wide(password)).digest()
    for count in range(50000):
        digest = hashlib.sha1(count.to_bytes(4, "little") + digest).digest()
    digest = hashlib.sha1(digest + bytes(4)).digest()
    cipher = AES.new(hashlib.sha1(bytes(byte ^ 0x36 for byte in digest.ljust(64, b"\0"))).digest()[:16], AES.MODE_ECB)
    verifier = bytes(range(16))
    check = cipher.encrypt(hashlib.sha1(verifier).digest().ljust(32, b"\0"))[:20]
    return f"$office$*2007*20*128*16*{SALT.hex()}*{cipher.encrypt(verifier).hex()}*{check.hex()}"


def pdf_revision_2(password: bytes) -> str:
    padding, owner = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a"), bytes(32)
    key = hashlib.md5((password + padding)[:32] + owner + b"\xff" * 4 + SALT).digest()[:5]
    return f"$pdf$1*2*40*-1*0*16*{SALT.hex()}*32*{ARC4.new(key).encrypt(padding).hex()}*32*{owner.hex()}"


def pdf_revision_5(password: bytes) -> str:
    user = (hashlib.sha256(password + SALT[:8]).digest() + SALT).ljust(127, b"\0")
    return f"$pdf$5*5*256*-1028*1*16*{SALT.hex()}*127*{user.hex()}*127*{'00' * 127}*32*{'00' * 32}*32*{'00' * 32}"


MODES: dict[int, Hasher] = {
    0: plain("md5"),
    10: salted("md5", b"%(pass)s%(salt)s"),
    50: keyed("md5"),
    100: plain("sha1"),
    111: scheme("ldap_salted_sha1"),
    120: salted("sha1", b"%(salt)s%(pass)s"),
    150: keyed("sha1"),
    200: scheme("mysql323"),
    300: lambda password: scheme("mysql41")(password)[1:],
    400: scheme("phpass", rounds=7),
    500: scheme("md5_crypt"),
    600: lambda password: "$BLAKE2$" + plain("blake2b")(password),
    900: lambda password: MD4.new(password).hexdigest(),
    1000: lambda password: MD4.new(wide(password)).hexdigest(),
    1300: plain("sha224"),
    1400: plain("sha256"),
    1450: keyed("sha256"),
    1500: scheme("des_crypt"),
    1600: scheme("apr_md5_crypt"),
    1700: plain("sha512"),
    1710: salted("sha512", b"%(pass)s%(salt)s"),
    1800: scheme("sha512_crypt", rounds=1000),
    2400: scheme("cisco_pix"),
    2600: lambda password: plain("md5")(plain("md5")(password).encode()),
    3200: lambda password: bcrypt(password, 4, SALT).decode(),
    6000: lambda password: RIPEMD160.new(password).hexdigest(),
    7400: scheme("sha256_crypt", rounds=1000),
    8900: scrypt,
    9400: office_2007,
    10400: pdf_revision_2,
    10600: pdf_revision_5,
    10800: plain("sha384"),
    10900: pbkdf2("sha256"),
    11500: lambda password: f"{zlib.crc32(password):08x}:00000000",
    11600: seven_zip,
    12000: pbkdf2("sha1"),
    12100: pbkdf2("sha512"),
    13000: rar5,
    13600: winzip,
    16500: json_web_token,
    17400: plain("sha3_256"),
    17800: lambda password: keccak.new(data=password, digest_bits=256).hexdigest(),
    22000: wpa,
}
