package main

func (m *neon) memory(i instruction, to, a, b, c int) {
	switch i.op {
	case load:
		m.move("FMOVQ %[2]d(R%[3]d), F%[1]d", "LOADFIRST", to, i)
	case store:
		m.store(a, i)
	case broadcast:
		m.print("VLD1R (R%d), [V%d.S4]", m.exact(i.at), to)
	case loadBytes:
		m.loadBytes(m.exact(i.at), to)
	case loadIndex:
		m.print("MOVWU (R%d), R%d", m.exact(i.at), to)
	case loadWord:
		m.print("MOVD (R%d), R%d", m.exact(i.at), to)
	case prefetch, prefetchFar:
		m.print("PRFM %d(R%d), PLDL%dKEEP", i.at.offset, m.indexed(i.at), map[op]int{prefetch: 1, prefetchFar: 2}[i.op])
	case gatherBits:
		m.gatherBits(i, to, a)
	case list:
		m.list(i, b, c)
	case argument:
		switch slot := i.slot.Addr.Asm(); {
		case m.classes[i.to] == vector && i.slot.Type.Name() == "float32":
			m.print("FMOVS "+slot+", F%d; VDUP V%[1]d.S[0], V%[1]d.S4", to)
		case m.classes[i.to] == vector:
			m.print("MOVWU "+slot+", R15; VDUP R15, V%d.S4", to)
		case i.slot.Type.Name() == "bool":
			m.print("MOVBU "+slot+", R%d", to)
		default:
			m.print("MOVD "+slot+", R%d", to)
		}
	default:
		if m.classes[i.from[0]] == word {
			m.print("MOVD R%d, "+i.slot.Addr.Asm(), a)
			return
		}
		m.encode(addPairs, a, a, a)
		m.encode(addPairs, a, a, a)
		m.print("FMOVS F%d, "+i.slot.Addr.Asm(), a)
	}
}

// exact returns a register that holds a place.
func (m *neon) exact(at place) int {
	base := m.indexed(at)
	if at.offset == 0 {
		return base
	}
	m.print("ADD $%d, R%d, R15", at.offset, base)
	return 15
}

// move loads or stores a vector: whole, or by a macro within a limit.
func (m *neon) move(whole, macro string, v int, i instruction) {
	if base := m.indexed(i.at); i.limit == 0 {
		m.print(whole, v, i.at.offset, base)
	} else {
		m.print("ADD $%d, R%d, R15; "+macro+"(R%d, V%d)", i.at.offset, base, m.real[i.limit], v)
	}
}

func (m *neon) store(v int, i instruction) { m.move("FMOVQ F%d, %d(R%d)", "STOREFIRST", v, i) }

func (m *neon) loadBytes(from, to int) {
	m.print("FMOVS (R%d), F%d; VUXTL V%[2]d.B8, V%[2]d.H8; VUXTL V%[2]d.H4, V%[2]d.S4", from, to)
}

func (m *neon) gatherBits(i instruction, to, chosen int) {
	if i.limit != 0 {
		m.print("MOVD $laneNumbers<>(SB), R15; VLD1 (R15), [V30.S4]; VDUP R%d, V31.S4", m.real[i.limit])
		m.encode(encodings[greaterInt], spare, spare, spare-1)
		m.print("VAND V31.B16, V%d.B16, V%[1]d.B16", chosen)
	}
	m.print("MOVD $laneBits<>(SB), R15; VLD1 (R15), [V31.S4]")
	m.print("VAND V%d.B16, V31.B16, V31.B16; VADDV V31.S4, V31; VMOV V31.S[0], R%d", chosen, to)
}

// list looks up the set lanes in a table, and their number in the digits of a constant.
func (m *neon) list(i instruction, numbers, lanes int) {
	m.print("MOVD $setLanes<>(SB), R15; ADD R%d<<3, R15", lanes)
	m.loadBytes(15, spare)
	m.print("VDUP V%d.S[0], V30.S4; VADD V30.S4, V31.S4, V31.S4", numbers)
	m.store(spare, i)
	m.print("MOVD $0x4332322132212110, R17; LSL $2, R%d, R16; LSR R16, R17; AND $15, R17; ADD R17, R%d", lanes, m.real[i.at.index])
}
