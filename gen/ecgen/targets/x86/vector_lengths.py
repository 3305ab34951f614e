"""How many bytes a vector instruction takes."""

import re

from ecgen.machine.code import ConstantOperand, Instruction, Memory

_ALWAYS_EVEX = re.compile(r"vmovdqu64|vp(and|x?or|ternlog)q|vpmadd52\w+|vpsraq|vpshrdq|vpermt2q")
_SHORT_OPCODE_MAP = re.compile(
    r"vmovdqu|vmovq|vp(add|sub)[dq]|vpand|vpx?or|vpmuludq|vps(ll|rl|ra)[dq]|vpshufd|vpunpck[lh]qdq"
)


def vector_length(instruction: Instruction) -> int:
    mnemonic, operands = instruction.mnemonic, instruction.operands
    numbers = [int(x[3:]) for x in operands if isinstance(x, str) and "mm" in x]
    memory = next((x for x in operands if isinstance(x, Memory | ConstantOperand)), None)
    if not numbers:  # vzeroupper or vzeroall
        return 3
    is_wide = any(isinstance(x, str) and x.startswith("zmm") for x in operands)
    # Without an immediate, vpermq has only AVX-512's encoding. So has a broadcast from a general register.
    is_new_form = mnemonic == "vpermq" and not isinstance(operands[-1], int)
    is_new_form |= mnemonic == "vpbroadcastq" and not memory
    is_evex = is_wide or is_new_form or bool(_ALWAYS_EVEX.fullmatch(mnemonic)) or max(numbers) > 15
    is_short = _SHORT_OPCODE_MAP.fullmatch(mnemonic) and (memory or (numbers[-1] < 8 and mnemonic != "vmovq"))
    address = 4 if memory else 0
    if isinstance(memory, Memory):
        # EVEX scales short offsets.
        unit = 1 if not is_evex else 8 if mnemonic in ("vmovq", "vpbroadcastq") else 64 if is_wide else 32
        steps, rest = divmod(memory.offset, unit)
        address = 0 if not memory.offset else 1 if not rest and -128 <= steps < 128 else 4
    return (4 if is_evex else 2 if is_short else 3) + 2 + address + isinstance(operands[-1], int)
