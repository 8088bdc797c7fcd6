import { useLayoutEffect } from 'preact/hooks';
import { type PageProps, startPage, useDraft } from '../shared/page.tsx';
import { BriefCard } from './brief.tsx';
import { ChainCard } from './chain.tsx';
import { ChangesCard } from './changes.tsx';
import { CommentsCard, FindingsCard } from './findings.tsx';
import { type RebriefDraft, RebriefForm, createRebriefDraft, RejectForm } from './forms.tsx';
import { ReviewHeader } from './header.tsx';
import { useDecisionHold } from './hold.ts';
import { LinksCard } from './links.tsx';
import type { ReviewAction, ReviewModel } from './model.ts';
import { ReviewNotices } from './notices.tsx';
import { ReturnCard } from './return.tsx';
import { RevisionsCard } from './revisions.tsx';
import { DECISION_KEY, type Shortcut, Shortcuts } from './shortcuts.tsx';
import { TimelineCard } from './timeline.tsx';
import { TokensCard } from './tokens.tsx';
import './review.css';

function ReviewPage({ model, intent, dispatch }: PageProps<ReviewModel, ReviewAction>) {
  const [draft, setRebrief] = useDraft<RebriefDraft>('rebrief');
  const [reason, setReason] = useDraft<string>('reject');
  const { handoff, changes } = model;
  const { brief, stage, revision, allowedActions } = handoff;
  const hold = useDecisionHold(handoff);
  const canRebrief = brief !== null && allowedActions.includes('rebrief');
  const canReject = allowedActions.includes('reject');
  const startRebrief = () => canRebrief && setRebrief(draft ?? createRebriefDraft(brief, handoff.to));
  useLayoutEffect(() => {
    if (intent?.name === 'rebrief') startRebrief();
  }, [intent]);

  const isRejecting = reason !== undefined && canReject;
  const isEditing = isRejecting || draft !== undefined;
  const decision = allowedActions.find((action) => action === 'accept' || action === 'signoff');
  const diff = [changes.returned, changes.attached].find(
    (candidate) => candidate && candidate.files.length > 0,
  );
  const decisionShortcut: Shortcut = [
    DECISION_KEY,
    decision === 'accept' ? 'accept' : 'sign off',
    decision !== undefined && !isEditing && (() => dispatch({ type: decision, revision })),
  ];
  const shortcuts: Shortcut[] = [
    hold ? [DECISION_KEY, hold.label.toLowerCase(), hold.show] : decisionShortcut,
    ['R', 're-brief', canRebrief && !isEditing && !hold && startRebrief],
    ['X', 'reject', canReject && !isEditing && !hold && (() => setReason(''))],
    ['D', 'diff', diff ? () => dispatch({ type: 'open', id: diff.id }) : false],
    [
      'N',
      'next',
      model.othersWaiting > 0 && (() => dispatch({ type: 'command', name: 'reviewNext', revision })),
    ],
  ];

  const latestReturn = handoff.returns.at(-1);
  const isAnswered = latestReturn?.revision === revision;
  const outcome = (
    <>
      {latestReturn && (
        <ReturnCard returned={latestReturn} earlier={handoff.returns.slice(0, -1)} isCurrent={isAnswered} />
      )}
      {changes.returned && (
        <ChangesCard changes={changes.returned} earlier={changes.earlier} dispatch={dispatch} />
      )}
      <FindingsCard model={model} dispatch={dispatch} />
    </>
  );
  return (
    <main>
      <ReviewHeader
        model={model}
        dispatch={dispatch}
        isEditing={isEditing}
        hold={hold}
        onReject={() => setReason('')}
        onRebrief={startRebrief}
      />
      {isRejecting && (
        <RejectForm
          handoff={handoff}
          reason={reason}
          isHeld={hold !== undefined}
          onChange={setReason}
          dispatch={dispatch}
        />
      )}
      <ReviewNotices model={model} dispatch={dispatch} />
      {draft && brief ? (
        <RebriefForm model={model} brief={brief} draft={draft} onChange={setRebrief} dispatch={dispatch} />
      ) : (
        <CommentsCard model={model} dispatch={dispatch} />
      )}
      {stage === 'review' && <RevisionsCard handoff={handoff} />}
      {isAnswered && outcome}
      {brief && draft?.revision !== brief.number && <BriefCard brief={brief} />}
      {changes.attached && <ChangesCard changes={changes.attached} dispatch={dispatch} />}
      {changes.continuation && <ChangesCard changes={changes.continuation} dispatch={dispatch} />}
      <LinksCard handoff={handoff} dispatch={dispatch} />
      {!isAnswered && outcome}
      {stage !== 'review' && <RevisionsCard handoff={handoff} />}
      <ChainCard model={model} dispatch={dispatch} />
      <TokensCard model={model} />
      <TimelineCard timeline={handoff.timeline} />
      <Shortcuts shortcuts={shortcuts} />
    </main>
  );
}

startPage(ReviewPage);
