"""Turns each word operation into the instruction that its `Form` describes, with its operands in place."""

from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Buffer, Kernel, Op, Parameter, Value, Word
from ecgen.limb.naming import claim_lines, tag_words
from ecgen.machine.allocator import Allocator
from ecgen.machine.code import Body, Comment, Instruction, Memory, Operand, Symbol
from ecgen.machine.forms import Form, Read
from ecgen.machine.processor import Abi, Processor

_WITHOUT_A_FORM = (opcodes.NOTE, opcodes.CLAIM, opcodes.LOAD, opcodes.COPY)


class Selector:
    allocator = Allocator

    def __init__(self, kernel: Kernel, processor: Processor, abi: Abi) -> None:
        self.kernel, self.processor, self.abi = kernel, processor, abi
        self.tags = tag_words(kernel.ops)  # the names by which the prover's hints know words
        forms = [None if op.code in _WITHOUT_A_FORM else self.form(op) for op in kernel.ops]
        self.state = self.allocator(kernel, forms, self.tags, processor, abi)

    def form(self, op: Op) -> Form:
        return self.processor.form(op)

    def run(self) -> Body:
        state = self.state
        for position, (op, form) in enumerate(zip(state.ops, state.forms, strict=True)):
            state.current = state.position = position
            self.select(op, form)
        calls = bool(self.kernel.callees)
        kept = () if self.kernel.shared else self.processor.registers.usable_callee_saved(self.abi)
        return Body(state.lines, state.frame.size, [r for r in kept if calls or r in state.touched], calls)

    def select(self, op: Op, form: Form | None) -> None:
        state = self.state
        if op.code is opcodes.NOTE:
            state.lines.append(Comment(op.text))
        elif op.code is opcodes.CLAIM and op.claim:
            state.lines += [Comment(line, is_claim=True) for line in claim_lines(op.claim, self.tags)]
        elif op.code is opcodes.LOAD and op.place:
            state.homes[op.results[0]] = op.place
        else:
            if form is None:
                self.destination(op.args[0], op.results[0])
            elif op.code is opcodes.STORE:
                self.store(op, form)
            elif op.code is opcodes.CALL:
                self.call(op, form)
            elif form.filler_reads:
                self.fill(op, form)
            else:
                self.compute(op, form)
            state.release_dead()
            state.release_memory(op)

    def emit(self, op: Op, form: Form, *operands: Operand, mnemonic: str = "", remark: str = "") -> None:
        tags = op.claim.text if op.claim else self.tags_of(op)
        spelt = form.spell(operands)
        self.state.lines.append(Instruction(mnemonic or form.mnemonic, spelt, tags, remark or form.remark))

    def tags_of(self, op: Op) -> str:
        if self.tags.keys().isdisjoint(op.results):
            return ""
        names = [self.state.names[result] if result in self.tags else "_" for result in op.results]
        while names[-1] == "_":
            names.pop()
        return " ".join(names)

    def compute(self, op: Op, form: Form) -> None:
        """Finds the sources first, and then registers for the results, which may be those of dying sources."""
        args, mnemonic = list(op.args), form.mnemonic
        if form.exchanged and self.gains_by_exchange(op, form):
            first, second = form.reads[0].argument, form.reads[1].argument
            args[first], args[second], mnemonic = args[second], args[first], form.exchanged
        tied = form.writes[0].tied if form.writes else None
        sources = self.sources(form, args)
        results: list[str]
        if tied is not None:
            results = [self.destination(args[tied], op.results[0])]
        elif form.writes and form.writes[0].fixed:
            results = self.fixed_results(op, form)
        else:
            results = self.fresh_results(op, form)
        self.emit(op, form, *results, *sources, mnemonic=mnemonic)

    def gains_by_exchange(self, op: Op, form: Form) -> bool:
        """Whether taking the two arguments in the other order saves a move."""
        first, second = op.args[form.reads[0].argument], op.args[form.reads[1].argument]
        if fixed := form.reads[0].fixed:
            return self.state.holders.get(fixed) == second
        if form.writes and form.writes[0].tied is not None:
            return self.reusable(second) > self.reusable(first)
        return isinstance(first, int)

    def reusable(self, word: Word) -> int:
        """How well the word's register suits as a destination."""
        register = self.state.register_of(word)
        if register is None or self.state.is_live(word):
            return 0 if isinstance(word, int) or isinstance(self.state.homes.get(word), int) else 1
        return 2 if register in self.state.fixed_uses else 3

    def sources(self, form: Form, args: Sequence[Word]) -> list[Operand]:
        if not form.fixed_registers:
            return [self.operand(read, args[read.argument]) for read in form.named_reads]
        with self.state.reading():
            for read in form.reads:
                if read.fixed:
                    self.state.fix(args[read.argument], read.fixed, form.fixed_registers)
            return [self.operand(read, args[read.argument]) for read in form.named_reads]

    def operand(self, read: Read, word: Word) -> Operand:
        if read.immediate and (short := self.state.as_immediate(word, read.immediate)) is not None:
            return short
        return self.state.locate(word) if read.memory else self.state.in_register(word)

    def destination(self, word: Word, result: Value) -> str:
        """A register that holds the word and may be overwritten. Locate the other operands first."""
        state = self.state
        register = state.register_of(word)
        if register is None or state.is_live(word):
            source = register or state.source_of_move(word)
            register = state.take(result)
            state.move(register, source, word)
        state.hold(register, result)
        return register

    def fixed_results(self, op: Op, form: Form) -> list[str]:
        for register in form.fixed_registers:
            self.state.vacate(register, form.fixed_registers)
        for write, result in zip(form.writes, op.results, strict=False):
            self.state.hold(write.fixed, result)
        return []

    def fresh_results(self, op: Op, form: Form) -> list[str]:
        """Registers for the results, which may be those of arguments that are read here for the last time."""
        state = self.state
        state.release_dead()
        if form.kept_register in state.holders:
            state.pinned.add(form.kept_register)
        registers: list[str] = []
        for index in reversed(range(len(form.writes))):
            registers.insert(0, state.take(result := op.results[index]))
            state.hold(registers[0], result)
            if (constant := form.writes[index].constant) is not None:
                state.homes[result] = constant
        return registers

    def fill(self, op: Op, form: Form) -> None:
        """Emits an instruction that only takes time, if an idle register costs no push and it would read no address."""
        state = self.state
        if form.filler_reads in state.without_data:
            return
        idle = next((r for r in state.available if r not in state.holders), None)
        if idle and (idle in state.touched or idle in self.processor.registers.caller_saved):
            self.emit(op, form, idle)

    def store(self, op: Op, form: Form) -> None:
        """A store with several arguments writes them to consecutive words."""
        state = self.state
        assert op.place
        sources = [self.operand(read, op.args[read.argument]) for read in form.reads]
        in_frame = isinstance(op.place.area, Buffer)
        remark = f"{op.place.area.name}.{op.place.index}" if in_frame else ""
        self.emit(op, form, state.address(op.place), *sources, remark=remark)
        for offset, word in enumerate(op.args):
            if in_frame and state.keepers.get(word) is op.place.area:
                state.homes.setdefault(word, op.place + offset)

    def call(self, op: Op, form: Form) -> None:
        """No register survives a call of a shared kernel, so every live word goes to memory first."""
        state, processor = self.state, self.processor
        with state.reading():
            for register in list(state.holders):
                state.evict(register)
        for register, place in zip(processor.registers.arguments, op.places, strict=False):
            if isinstance(place.area, Parameter):
                state.move(register, state.locate(place.area.value), place.area.value)
                if place.index:
                    state.append(processor.take_address(register, Memory(register, 8 * place.index)))
            else:
                state.append(processor.take_address(register, state.address(place)), f"&{place.area.name}")
        self.emit(op, form, Symbol(op.text))
