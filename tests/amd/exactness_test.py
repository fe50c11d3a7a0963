"""The search for inexact instructions, on short pieces of assembly."""

import unittest

from exactness import inexact_instructions

CONVERT = "v_cvt_f32_u32_e32 v1, s9"
OVERWRITE = "v_add_f32_e32 v1, v2, v3"
RECIPROCAL = "v_rcp_iflag_f32_e32 v1, v1"


def search(*lines):
    text = "\n".join(line if line.endswith(":") else f"\t{line}" for line in lines)
    return inexact_instructions(text)


class Exactness(unittest.TestCase):
    def test_a_division_of_integers_is_exact(self):
        self.assertEqual(search(CONVERT, RECIPROCAL), [])
        self.assertEqual(search(CONVERT, OVERWRITE, RECIPROCAL), [RECIPROCAL])

    def test_a_division_of_integers_may_begin_in_a_scalar_register(self):
        convert, reciprocal = "s_cvt_f32_u32 s4, s9", "v_rcp_iflag_f32_e32 v1, s4"
        self.assertEqual(search(convert, reciprocal), [])
        self.assertEqual(search(convert, "s_add_f32 s4, s2, s3", reciprocal), [reciprocal])
        self.assertEqual(search("v_s_sqrt_f32 s4, s2"), ["v_s_sqrt_f32 s4, s2"])

    def test_a_division_of_floats_is_exact(self):
        reciprocal = "v_rcp_f32_e32 v5, v4"
        self.assertEqual(search("v_div_scale_f32 v4, vcc, v2, v2, v3", reciprocal), [])
        self.assertEqual(search("v_mov_b32_e32 v4, v2", reciprocal), [reciprocal])

    def test_a_division_may_go_on_in_a_distant_block(self):
        near = (RECIPROCAL, OVERWRITE, "s_endpgm")
        far = (".LBB0_9:", RECIPROCAL, "s_endpgm")
        self.assertEqual(search(CONVERT, "s_cbranch_execnz .LBB0_9", *near, *far), [])

    def test_a_branch_may_not_skip_the_conversion(self):
        lines = (OVERWRITE, "s_cbranch_scc1 .LBB0_2", CONVERT, ".LBB0_2:", RECIPROCAL)
        self.assertEqual(search(*lines), [RECIPROCAL])

    def test_a_long_jump_may_not_skip_the_conversion(self):
        jump = ("s_add_u32 s0, s0, (.LBB0_2-.Lpost_getpc0)&4294967295", "s_setpc_b64 s[0:1]")
        lines = ("s_cbranch_scc0 .LBB0_1", *jump, ".LBB0_1:", CONVERT, ".LBB0_2:", RECIPROCAL)
        self.assertEqual(search(*lines), [RECIPROCAL])

    def test_a_loop_may_not_bring_another_value(self):
        lines = (CONVERT, ".LBB0_1:", RECIPROCAL, OVERWRITE, "s_cbranch_scc1 .LBB0_1")
        self.assertEqual(search(*lines), [RECIPROCAL])

    def test_a_function_knows_nothing_of_the_one_before(self):
        self.assertEqual(search(CONVERT, "s_endpgm", RECIPROCAL), [RECIPROCAL])


if __name__ == "__main__":
    unittest.main()
