// Turns optimised device code into host code for a simulator. Pointers keep their device addresses, which the simulator
// checks and translates at each access. Globals and stack slots become regions like any allocation, and whatever only a
// GPU can do becomes a call into the simulator.
#include "lowering/gpu/device_code/steps.h"
#include "runtime/gpu/simulator/program.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Linker/Linker.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;
namespace sim = sdlc::rt::gpu::simulator;

namespace sdlc::lowering {
namespace {

constexpr unsigned kSharedAddressSpace = 3;
/// The widest access of a GPU, and so the most alignment that one can need.
constexpr uint64_t kWidestAccess = 16;

class Translation {
public:
  Translation(Module &module, const GpuTarget &target)
      : module(module), target(target), layout(module.getDataLayout()), b(module.getContext()) {}

  /// Defines the Program.
  Error run(StringRef name) {
    placeGlobals();
    for (Function *function : to_vector(make_pointer_range(module))) {
      if (function->isDeclaration())
        continue;
      if (function->hasKernelCallingConv())
        function = &entryOf(*function);
      else
        copyByValueParameters(*function);
      translate(*function);
    }
    if (variables.size() > sim::kMaxVariables)
      return createStringError("the device code has more variables than a simulator can hold");
    SmallVector<Constant *> described;
    for (const Entry &kernel : kernels) {
      Needs needs;
      if (!gather(*kernel.function, needs))
        return createStringError("the kernel " + kernel.name + " is recursive, which a simulator cannot run");
      needs.variables.insert_range(globalVariables);
      const auto numbers = map_to_vector(needs.variables, [&](int64_t each) { return number(each); });
      described.push_back(
          ConstantStruct::getAnon({addText(module, kernel.name), kernel.function, listOf(kernel.parameterBytes),
                                   listOf(numbers), number(needs.frameBytes)}));
    }
    Constant *program = ConstantStruct::getAnon(
        {number(sim::kProgramMagic), number(target.lanes()), listOf(described), listOf(variables), defineImports()});
    new GlobalVariable(module, program->getType(), true, GlobalValue::ExternalLinkage, program, name);
    for (Function &function : make_early_inc_range(module))
      if (function.isDeclaration() && function.use_empty())
        function.eraseFromParent();
    return Error::success();
  }

private:
  struct Entry {
    std::string name;
    Function *function;
    SmallVector<Constant *> parameterBytes;
  };
  struct Needs {
    SetVector<int64_t> variables;
    int64_t frameBytes = 0;
    SetVector<Function *> callees;
    bool visiting = false;
  };

  Constant *number(int64_t value) { return b.getInt64(value); }
  Constant *null() { return ConstantPointerNull::get(b.getPtrTy()); }
  Constant *listOf(ArrayRef<Constant *> items) {
    return ConstantStruct::getAnon(
        {addConstant(module, ConstantStruct::getAnon(b.getContext(), items)), number(items.size())});
  }

  /// Adds the needs of a function and of those that it calls. False if there is a cycle.
  bool gather(Function &function, Needs &total) {
    Needs &own = needsOf[&function];
    if (std::exchange(own.visiting, true))
      return false;
    total.variables.insert_range(own.variables);
    total.frameBytes += own.frameBytes;
    const bool finite = all_of(own.callees, [&](Function *callee) { return gather(*callee, total); });
    own.visiting = false;
    return finite;
  }

  /// The address that the next variable will have.
  Constant *nextAddress(Align alignment, Type *pointer) {
    return ConstantExpr::getIntToPtr(number(sim::regionAddress(variables.size(), alignment.value())), pointer);
  }
  void addVariable(StringRef name, sim::Space space, int64_t bytes, Align alignment, Constant *contents) {
    variables.push_back(ConstantStruct::getAnon({addText(module, name), number(static_cast<int64_t>(space)),
                                                 number(bytes), number(alignment.value()), contents}));
  }

  void placeGlobals() {
    for (GlobalVariable *global : to_vector(make_pointer_range(module.globals()))) {
      const Align alignment = global->getAlign().value_or(layout.getABITypeAlign(global->getValueType()));
      Constant *address = nextAddress(alignment, global->getType());
      Constant *contents = null();
      sim::Space space = sim::Space::Shared;
      if (global->getAddressSpace() == kSharedAddressSpace) {
        convertUsersOfConstantsToInstructions({global});
        for (User *user : global->users())
          if (auto *instruction = dyn_cast<Instruction>(user))
            needsOf[instruction->getFunction()].variables.insert(variables.size());
      } else if (global->hasInitializer() && !global->hasAppendingLinkage()) {
        space = global->isConstant() ? sim::Space::Constant : sim::Space::Global;
        GlobalVariable *copy = addConstant(module, global->getInitializer());
        copy->setConstant(global->isConstant());
        copy->setAlignment(alignment);
        contents = copy;
        globalVariables.push_back(variables.size());
      }
      addVariable(global->getName(), space, layout.getTypeAllocSize(global->getValueType()), alignment, contents);
      global->replaceAllUsesWith(address);
      global->eraseFromParent();
    }
  }

  /// Makes the uses of a parameter in memory refer to a stack slot, and returns the slot.
  Value *slotFor(Argument &parameter) {
    AllocaInst *slot =
        b.CreateAlloca(parameter.getPointeeInMemoryValueType(), parameter.getType()->getPointerAddressSpace());
    slot->setAlignment(std::max(slot->getAlign(), parameter.getParamAlign().valueOrOne()));
    parameter.replaceAllUsesWith(slot);
    return slot;
  }

  /// The host's caller could not read a device address.
  void copyByValueParameters(Function &function) {
    b.SetInsertPoint(&function.getEntryBlock().front());
    for (Argument &parameter : function.args())
      if (parameter.hasByValAttr())
        b.CreateMemCpy(slotFor(parameter), Align(), &parameter, Align(),
                       layout.getTypeAllocSize(parameter.getParamByValType()));
  }

  Function &entryOf(Function &kernel) {
    Function *function = Function::Create(FunctionType::get(b.getVoidTy(), {b.getPtrTy()}, false),
                                          GlobalValue::InternalLinkage, 0, "simulated." + kernel.getName(), &module);
    function->splice(function->end(), &kernel);
    needsOf[function] = std::exchange(needsOf[&kernel], {});
    Entry &entry = kernels.emplace_back(Entry{kernel.getName().str(), function});
    b.SetInsertPoint(&function->getEntryBlock().front());
    int64_t offset = 0;
    for (Argument &parameter : kernel.args()) {
      Type *inMemory = parameter.getPointeeInMemoryValueType();
      const int64_t bytes = layout.getTypeAllocSize(inMemory ? inMemory : parameter.getType());
      Value *address = b.CreatePtrAdd(function->getArg(0), number(offset));
      hostAddresses.insert(address);
      if (inMemory)
        b.CreateMemCpy(slotFor(parameter), Align(), address, Align(), bytes);
      else
        parameter.replaceAllUsesWith(b.CreateAlignedLoad(parameter.getType(), address, Align()));
      entry.parameterBytes.push_back(number(bytes));
      offset += alignTo(bytes, 8);
    }
    kernel.eraseFromParent();
    return *function;
  }

  Value *toWord(Value *value) {
    Type *type = value->getType();
    if (type->isPointerTy())
      return b.CreatePtrToInt(value, b.getInt64Ty());
    return b.CreateZExt(b.CreateBitCast(value, b.getIntNTy(type->getPrimitiveSizeInBits())), b.getInt64Ty());
  }
  Value *fromWord(Value *word, Type *type) {
    if (type->isPointerTy())
      return b.CreateIntToPtr(word, type);
    return b.CreateBitCast(b.CreateTrunc(word, b.getIntNTy(type->getPrimitiveSizeInBits())), type);
  }

  Value *callImport(StringRef name, Type *result, ArrayRef<Value *> arguments) {
    GlobalVariable *&slot = imports[name.str()];
    if (!slot)
      slot = new GlobalVariable(module, b.getPtrTy(), false, GlobalValue::PrivateLinkage, null());
    Type *word = b.getInt64Ty();
    const auto words = map_to_vector(arguments, [&](Value *each) { return toWord(each); });
    auto *type = FunctionType::get(result->isStructTy() ? StructType::get(word, word) : word,
                                   SmallVector<Type *>(words.size(), word), false);
    CallInst *call = b.CreateCall(type, b.CreateLoad(b.getPtrTy(), slot), words);
    // The simulator tells barriers apart by their return addresses.
    call->setConvergent();
    call->addFnAttr(Attribute::NoMerge);
    if (!result->isStructTy())
      return result->isVoidTy() ? call : fromWord(call, result);
    Value *pair = PoisonValue::get(result);
    for (unsigned k : {0, 1})
      pair = b.CreateInsertValue(pair, fromWord(b.CreateExtractValue(call, k), result->getStructElementType(k)), k);
    return pair;
  }

  /// Gathers the slots into the table of Imports.
  Constant *defineImports() {
    SmallVector<Constant *> rows;
    for (const auto &[name, slot] : imports)
      append_range(rows, ArrayRef<Constant *>{addText(module, name), null()});
    GlobalVariable *table = addConstant(module, ConstantArray::get(ArrayType::get(b.getPtrTy(), rows.size()), rows));
    table->setConstant(false);
    for (const auto &[row, import] : enumerate(imports)) {
      import.second->replaceAllUsesWith(ConstantExpr::getGetElementPtr(b.getPtrTy(), table, number(2 * row + 1)));
      import.second->eraseFromParent();
    }
    return ConstantStruct::getAnon({table, number(imports.size())});
  }

  Value *checked(const char *kind, Value *address, Value *bytes, Align alignment) {
    if (hostAddresses.contains(address))
      return address;
    return callImport(kind, b.getPtrTy(), {address, bytes, number(std::min(alignment.value(), kWidestAccess))});
  }

  /// The simulators run one thread at a time, so no access need stay atomic.
  template <class Access> void translateAccess(Access &access, const char *kind, Type *type, bool polls) {
    Value *address = access.getPointerOperand();
    if (polls)
      callImport(sim::kPoll, b.getVoidTy(), {address});
    access.setOperand(Access::getPointerOperandIndex(),
                      checked(kind, address, number(layout.getTypeStoreSize(type)), access.getAlign()));
    access.setAlignment(Align());
    if constexpr (std::is_same_v<Access, AtomicRMWInst>)
      lowerAtomicRMWInst(&access);
    else if constexpr (std::is_same_v<Access, AtomicCmpXchgInst>)
      lowerAtomicCmpXchgInst(&access);
    else
      access.setAtomic(AtomicOrdering::NotAtomic);
  }

  static void replace(Instruction &instruction, Value *value) {
    if (!instruction.use_empty())
      instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
  }

  void translateCall(CallInst &call) {
    const SmallVector<Value *> arguments(call.args());
    Function *callee = call.getCalledFunction();
    if (auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
      return replace(call, callImport(assembly->getAsmString(), call.getType(), arguments));
    if (callee && callee->isTargetIntrinsic())
      return replace(call, callImport(callee->getName(), call.getType(), arguments));
    if (auto *block = dyn_cast<MemIntrinsic>(&call)) {
      Value *bytes = block->getLength();
      Value *to = checked(sim::kWrite, block->getRawDest(), bytes, block->getDestAlign().valueOrOne());
      if (auto *copy = dyn_cast<MemTransferInst>(block)) {
        Value *from = checked(sim::kRead, copy->getRawSource(), bytes, copy->getSourceAlign().valueOrOne());
        return replace(call, b.CreateMemMove(to, Align(), from, Align(), bytes));
      }
      return replace(call, b.CreateMemSet(to, arguments[1], bytes, Align()));
    }
    switch (call.getIntrinsicID()) {
    case Intrinsic::not_intrinsic:
      call.setAttributes({});
      call.setCallingConv(CallingConv::C);
      call.setTailCall(false);
      if (callee)
        needsOf[call.getFunction()].callees.insert(callee);
      return;
    case Intrinsic::fmuladd:
      return replace(call, b.CreateIntrinsic(call.getType(), Intrinsic::fma, arguments));
    case Intrinsic::trap:
      return replace(call, callImport(sim::kTrap, call.getType(), {}));
    case Intrinsic::assume:
    case Intrinsic::lifetime_start:
    case Intrinsic::lifetime_end:
    case Intrinsic::prefetch:
      return replace(call, nullptr);
    default:
      return;
    }
  }

  /// A division that has no result traps on the host, but not on a GPU.
  void guardDivision(Instruction &division) {
    Value *divisor = division.getOperand(1);
    Type *type = divisor->getType();
    Value *undefined = b.CreateIsNull(divisor);
    if (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) {
      Value *least = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
      undefined = b.CreateOr(undefined, b.CreateAnd(b.CreateICmpEQ(division.getOperand(0), least),
                                                    b.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
    }
    division.setOperand(1, b.CreateSelect(undefined, ConstantInt::get(type, 1), divisor));
  }

  /// LLVM leaves a shift by the whole width undefined, but libdevice relies on PTX, where it shifts all bits out.
  void clampShift(Instruction &shift) {
    Value *distance = shift.getOperand(1);
    Type *type = distance->getType();
    Value *most = ConstantInt::get(type, type->getScalarSizeInBits() - 1), *beyond = b.CreateICmpUGT(distance, most);
    if (!shift.isArithmeticShift())
      shift.setOperand(0, b.CreateSelect(beyond, Constant::getNullValue(type), shift.getOperand(0)));
    shift.setOperand(1, b.CreateSelect(beyond, most, distance));
    shift.dropPoisonGeneratingFlags();
  }

  void translate(Instruction &instruction) {
    b.SetInsertPoint(&instruction);
    if (auto *load = dyn_cast<LoadInst>(&instruction)) {
      translateAccess(*load, sim::kRead, load->getType(), !load->isSimple());
    } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
      translateAccess(*store, sim::kWrite, store->getValueOperand()->getType(), false);
    } else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
      translateAccess(*update, sim::kWrite, update->getType(), !update->use_empty());
    } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      translateAccess(*exchange, sim::kWrite, exchange->getNewValOperand()->getType(), true);
    } else if (auto *call = dyn_cast<CallInst>(&instruction)) {
      translateCall(*call);
    } else if (isa<FenceInst>(instruction)) {
      replace(instruction, nullptr);
    } else if (isa<UnreachableInst>(instruction)) {
      callImport(sim::kTrap, b.getVoidTy(), {});
    } else if (isa<AddrSpaceCastInst>(instruction) && instruction.getType()->isPointerTy()) {
      replace(instruction, fromWord(toWord(instruction.getOperand(0)), instruction.getType()));
    } else if (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))) {
      guardDivision(instruction);
    } else if (instruction.isShift() && !isa<Constant>(instruction.getOperand(1)) && !target.isAmd()) {
      clampShift(instruction);
    } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
      const auto saturating = isa<FPToSIInst>(instruction) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat;
      replace(instruction, b.CreateIntrinsic(instruction.getType(), saturating, {instruction.getOperand(0)}));
    }
  }

  void translate(Function &function) {
    SmallVector<AllocaInst *> slots;
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
      if (auto *slot = dyn_cast<AllocaInst>(instruction))
        slots.push_back(slot);
      else
        translate(*instruction);
    }
    Needs &needs = needsOf[&function];
    for (AllocaInst *slot : slots) {
      Constant *address = nextAddress(slot->getAlign(), slot->getType());
      needs.variables.insert(variables.size());
      addVariable("", sim::Space::Private, slot->getAllocationSize(layout).value_or(TypeSize::getZero()),
                  slot->getAlign(), null());
      replace(*slot, address);
    }
    // At worst, each value is spilled to a place of its own, and so is its copy for a phi.
    for (Instruction &instruction : instructions(function))
      if (instruction.getType()->isSized())
        needs.frameBytes += 2 * alignTo(layout.getTypeAllocSize(instruction.getType()).getFixedValue(), 8);

    function.setCallingConv(CallingConv::C);
    function.setAttributes({});
    function.clearMetadata();
    // It is optimised already, and translating it should take little time.
    for (const auto attribute : {Attribute::OptimizeNone, Attribute::NoInline, Attribute::NoUnwind})
      function.addFnAttr(attribute);
    if (hasFma)
      function.addFnAttr("target-features", "+fma");
  }

  Module &module;
  const GpuTarget &target;
  const DataLayout &layout;
  IRBuilder<> b;
  const bool hasFma = module.getTargetTriple().isX86() && sys::getHostCPUFeatures().lookup("fma");
  SmallVector<Entry, 0> kernels;
  SmallVector<Constant *> variables;
  SmallVector<int64_t> globalVariables;
  std::map<Function *, Needs> needsOf;
  std::map<std::string, GlobalVariable *> imports;
  SmallPtrSet<Value *, 16> hostAddresses;
};

std::unique_ptr<Module> inContext(std::unique_ptr<Module> module, LLVMContext &context) {
  if (&module->getContext() == &context)
    return module;
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(*module, stream);
  return cantFail(parseBitcodeFile({bitcode, "device"}, context));
}

} // namespace

Expected<Constant *> addSimulatedProgram(std::unique_ptr<Module> optimized, const GpuTarget &target, StringRef name,
                                         Module &host) {
  runPasses(*optimized, "function(scalarize-masked-mem-intrin)", nullptr);
  while (!optimized->named_metadata_empty())
    optimized->eraseNamedMetadata(&*optimized->named_metadata_begin());
  // Every address space then has addresses of 64 bits.
  const std::unique_ptr<TargetMachine> machine = hostMachine(CodeGenOptLevel::None);
  optimized->setTargetTriple(machine->getTargetTriple());
  optimized->setDataLayout(machine->createDataLayout());
  const std::string symbol = (name + ".program").str();
  if (Error error = Translation(*optimized, target).run(symbol))
    return error;
  if (!host.getTargetTriple().empty())
    optimized->setTargetTriple(host.getTargetTriple());
  if (Linker::linkModules(host, inContext(std::move(optimized), host.getContext())))
    return createStringError("cannot link the simulated code");
  GlobalVariable *program = host.getGlobalVariable(symbol);
  program->setLinkage(GlobalValue::PrivateLinkage);
  return program;
}

} // namespace sdlc::lowering
