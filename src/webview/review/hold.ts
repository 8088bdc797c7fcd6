import { useLayoutEffect, useState } from 'preact/hooks';
import type { HandoffDetail } from '../../core/api.ts';
import { useRevisionHold } from '../shared/page.tsx';

/** A change that the person has not been shown. While there is one, the page offers `show` in place of a decision. */
export interface DecisionHold {
  message: string;
  label: string;
  show: () => void;
}

const scrollToCard = (title: string) =>
  document.querySelector(`.card[aria-label="${title}"]`)?.scrollIntoView();

export function useDecisionHold({
  stage,
  revision,
  returns,
  from,
  to,
}: HandoffDetail): DecisionHold | undefined {
  const revisionHold = useRevisionHold(revision, stage === 'review');
  const [seenReturnCount, setSeenReturnCount] = useState(returns.length);
  // A return is drawn at the top of the page.
  const isReturnUnseen = stage === 'returned' && returns.length > seenReturnCount && window.scrollY > 0;
  useLayoutEffect(() => {
    if (!isReturnUnseen) setSeenReturnCount(returns.length);
  });
  if (revisionHold.isHeld) {
    const show = () => {
      scrollToCard('What changed in the brief');
      revisionHold.release();
    };
    return { message: `${from} revised this brief after you opened it.`, label: 'Show Changes', show };
  }
  if (!isReturnUnseen) return undefined;
  const show = () => {
    scrollToCard('Return');
    setSeenReturnCount(returns.length);
  };
  return { message: `${to} returned this while you were reading.`, label: 'Show Return', show };
}
