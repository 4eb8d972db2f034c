"""What the scheme takes for granted of the SEAL inside TenSEAL."""

import pytest
import tenseal.sealapi as seal

from reminder_runtime.crypto.schemes.ckks import ring


@pytest.mark.parametrize("context", [ring.CONTEXT, ring.ENCRYPTION_CONTEXT], ids=["ckks", "bfv"])
def test_seal_accepts_the_parameters_at_128_bits(context):
    """It marks a context with weaker ones as unset, and raises nothing."""
    assert context.parameters_set()
    assert context.key_context_data().qualifiers().sec_level == seal.SEC_LEVEL_TYPE.TC128


def test_the_headers_that_we_write_are_this_versions():
    assert seal.Serialization.SEALHeader().version_major == 4
